synthetic_machine = files('machine.c')

test('topology-nearness',
  executable('test_nearness', 'test_nearness.c', synthetic_machine, dependencies: test_dependency,
    export_dynamic: true),
  suite: 'unit', timeout: 120)
test('topology-numa',
  executable('test_numa', 'test_numa.c', link_args: '-Wl,--wrap=mbind', dependencies: test_dependency),
  suite: 'unit', timeout: 120)
