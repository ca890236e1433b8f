test('plan-optimum', executable('test_plan_optimum', 'test_optimum.c', 'sketch.c', 'oracle.c',
  dependencies: [test_dependency, cc.find_library('glpk')]), suite: 'unit', timeout: 120)
