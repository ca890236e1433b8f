library_sources += files('control.c', 'endpoint.c', 'interface.c')

subdir('launch')
subdir('rendezvous')
