library_sources += files('error.c', 'log.c', 'settings.c', 'settings_table.c', 'table.c', 'text.c')
