test('shm', executable('test_shm', 'test_shm.c', dependencies: test_dependency), suite: 'unit', timeout: 180)
test('shm-strangers', executable('test_strangers', 'test_strangers.c', dependencies: ranks_dependency),
  env: {'PLAIT_TRANSPORT': 'shm'}, suite: 'unit', timeout: 180)
