library_sources += files('board.c', 'loans.c', 'merge.c', 'rounds.c', 'setup.c')
