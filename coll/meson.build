library_sources += files('call.c', 'chair.c', 'collective.c', 'cost.c', 'council.c', 'farewell.c', 'lanes.c',
  'mailbox.c', 'operands.c', 'planner.c', 'plight.c', 'roll.c', 'standing.c', 'team.c', 'terrain.c', 'tracing.c',
  'watch.c')
subdir('algorithms')
subdir('board')
subdir('overlay')
subdir('plan')
