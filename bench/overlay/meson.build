bench_sources += files('command.c', 'job.c', 'options.c')
