library_sources += files('identify.c', 'launcher.c', 'torch_store.c', 'variable.c')

# Only its headers: the library is loaded at run time, where a launcher offers it.
pmix_dependency = dependency('pmix', required: false, include_type: 'system')
pmix_absent = files('pmix_absent.c')
library_sources += pmix_dependency.found() ? files('pmix_client.c') : pmix_absent
library_dependencies += pmix_dependency.partial_dependency(compile_args: true, includes: true)
