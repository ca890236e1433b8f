library_sources += files('error.c', 'log.c', 'settings.c', 'table.c', 'text.c')
