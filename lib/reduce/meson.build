reduce_sources = files('avx2.c', 'avx512.c', 'dispatch.c', 'neon.c', 'scalar.c', 'types.c')
library_sources += reduce_sources
