library_sources += files('adaptive.c', 'alone.c', 'binary.c', 'bruck.c', 'chain.c', 'direct.c', 'doubling.c', 'halving.c', 'hierarchical.c',
  'pairwise.c', 'relay.c', 'ring.c', 'serial.c', 'sliced.c', 'tree.c', 'tsengine.c')
