library_sources += files('bearing.c', 'journal.c', 'page.c')
