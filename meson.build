project('plait', 'c', version: '0.1.0', license: 'Apache-2.0', meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2', 'libdir=lib'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DPLAIT_VERSION="@0@"'.format(meson.project_version()),
  '-fvisibility=hidden', '-Wshadow', '-Wvla', '-Wstrict-prototypes', '-Wmissing-prototypes', language: 'c')

public_includes = include_directories('include')
internal_includes = include_directories('.', 'include')
library_dependencies = [
  dependency('libibverbs'), dependency('librdmacm'), dependency('hwloc'), dependency('numa'),
  dependency('threads'), cc.find_library('m'),
]

library_sources = []
subdir('lib/base')
subdir('lib/reduce')
subdir('lib/topology')
subdir('lib/memory')
subdir('lib/link')
subdir('cm')
subdir('qp')
subdir('coll')
subdir('runtime')

# Tests and benchmarks link this one, whose internal symbols are still visible.
internal_library = static_library('plait-internal', library_sources, pic: true,
  include_directories: internal_includes, dependencies: library_dependencies)
internal_dependency = declare_dependency(link_with: internal_library,
  include_directories: internal_includes, dependencies: library_dependencies)

version_script = meson.current_source_dir() / 'runtime/plait.map'
plait_link_args = ['-Wl,--version-script=' + version_script, '-Wl,-z,nodelete']
plait_library = shared_library('plait', link_whole: internal_library, version: meson.project_version(),
  link_args: plait_link_args, link_depends: version_script,
  dependencies: library_dependencies, install: true)
plait_dependency = declare_dependency(link_with: plait_library, include_directories: public_includes)

# The installed archive is one object with its internal symbols made local, so they cannot clash with a user's.
merged_object = custom_target(input: internal_library, output: 'plait-merged.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--whole-archive', '@INPUT@', '-o', '@OUTPUT@'])
sealed_object = custom_target(input: merged_object, output: 'plait-sealed.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'])
static_library('plait', sealed_object, install: true)

install_headers('include/plait/plait.h', 'include/plait/plan.h', 'include/plait/sharing.h', subdir: 'plait')
import('pkgconfig').generate(plait_library, description: 'Collectives over pooled RDMA queue pairs',
  libraries_private: ['-libverbs', '-lrdmacm', '-lhwloc', '-lnuma', '-pthread', '-lm'])

subdir('backends/nccl')
subdir('lib/link/sim')
subdir('bench')
subdir('tools')
if get_option('wheel')
  subdir('backends/torch')
elif get_option('tests')
  subdir('examples/sharing')
  subdir('tests')
else
  # Or `meson test` would succeed with nothing tested.
  test('tests-are-off', find_program('sh'),
    args: ['-c', 'echo "This build has no tests. Run scripts/test, or meson configure -Dtests=true." && false'])
endif
