library_sources += files('allocations.c', 'heap.c', 'pool.c', 'region.c')
