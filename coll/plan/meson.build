library_sources += files('cheapest.c', 'curve.c', 'cycles.c', 'feasible.c', 'model.c', 'network.c', 'problem.c',
  'ranking.c', 'result.c', 'solve.c')
