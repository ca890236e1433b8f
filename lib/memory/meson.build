library_sources += files('allocations.c', 'heap.c', 'ordered.c', 'pool.c', 'region.c')
