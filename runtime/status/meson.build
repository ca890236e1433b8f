library_sources += files('ask.c', 'blame.c', 'card.c', 'desk.c', 'report.c', 'service.c', 'survey.c')
