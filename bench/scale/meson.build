bench_sources += files('options.c', 'scale.c', 'job.c')
