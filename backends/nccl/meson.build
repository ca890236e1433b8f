# It has its own copy of the library, so it is one file, and its settings cannot clash with the program's.
nccl_map = meson.current_source_dir() / 'plugin.map'
nccl_plugin = shared_library('nccl-net-plait', 'connections.c', 'device.c', 'gpu.c', 'log.c', 'plugin.c',
  'registrations.c', 'settings.c', 'transfers.c', 'versions.c', dependencies: internal_dependency,
  link_depends: nccl_map, install: true, link_args: ['-Wl,--version-script=' + nccl_map, '-Wl,-z,nodelete'])
