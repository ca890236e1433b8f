library_sources += files('average.c', 'consent.c', 'meter.c', 'move.c', 'placement.c', 'planning.c', 'probe.c',
  'readings.c', 'sharer.c')
