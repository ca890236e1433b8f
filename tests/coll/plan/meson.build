test('plan-optimum', executable('test_plan_optimum', 'test_optimum.c', 'sketch.c', 'oracle.c',
  dependencies: [test_dependency, cc.find_library('glpk')]), suite: 'unit', timeout: 120)

foreach name : ['theory', 'limits']
  test('plan-' + name, executable('test_plan_' + name, 'test_' + name + '.c', dependencies: test_dependency),
    suite: 'unit', timeout: 120)
endforeach
