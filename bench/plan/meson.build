bench_sources += files('command.c', 'draw.c')
