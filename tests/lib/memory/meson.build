foreach name : ['region', 'pool', 'allocations', 'heap']
  test('memory-' + name, executable('test_' + name, 'test_' + name + '.c', 'device.c',
    dependencies: test_dependency), suite: 'unit', timeout: 120)
endforeach
