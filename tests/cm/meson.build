subdir('rendezvous')

test('endpoint', executable('test_endpoint', 'test_endpoint.c', dependencies: ranks_dependency),
  env: {'PLAIT_TRANSPORT': 'shm'}, suite: 'unit', timeout: 180)
test('couriers', executable('test_couriers', 'test_couriers.c', dependencies: ranks_dependency),
  env: {'PLAIT_TRANSPORT': 'auto'}, suite: 'unit', timeout: 180)
test('torch-store',
  executable('test_torch_store', 'test_torch_store.c', link_args: '-Wl,--wrap=dial', dependencies: test_dependency),
  suite: 'unit', timeout: 60)
