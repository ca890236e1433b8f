library_sources += files('alone.c', 'chain.c', 'chair.c', 'council.c', 'describe.c', 'doubling.c', 'farewell.c',
  'lanes.c', 'mailbox.c', 'pairwise.c', 'planner.c', 'ring.c', 'roll.c', 'standing.c', 'team.c', 'tree.c', 'watch.c')
