library_sources += files('coordinator.c', 'flight.c', 'hop.c', 'mesh.c', 'overlay.c', 'probes.c', 'speeds.c', 'tree.c',
  'wave.c')
