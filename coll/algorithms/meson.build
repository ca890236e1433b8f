library_sources += files('alone.c', 'binary.c', 'bruck.c', 'chain.c', 'direct.c', 'doubling.c', 'halving.c', 'hierarchical.c',
  'pairwise.c', 'ring.c', 'serial.c', 'sliced.c', 'tree.c')
