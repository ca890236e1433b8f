plugin_path = '-DPLUGIN_PATH="@0@"'.format(nccl_plugin.full_path())
nccl_driver = static_library('nccl-driver', 'driver.c', 'processes.c', 'proxy.c', c_args: plugin_path,
  dependencies: ranks_dependency)

nccl_programs = {}
foreach name : ['test_setup', 'test_transfers', 'test_gpu', 'test_fabric', 'bandwidth']
  nccl_programs += {name: executable(name, name + '.c', c_args: plugin_path, link_with: nccl_driver,
    link_depends: nccl_plugin, dependencies: ranks_dependency)}
endforeach

test('nccl-setup', nccl_programs['test_setup'], env: {'PLAIT_TRANSPORT': 'tcp'}, suite: 'unit', timeout: 120)

nccl_objects = nccl_plugin.extract_all_objects(recursive: false)
mocked_calls = []
foreach call : ['inspect', 'listen', 'gpu_register', 'gpu_deregister']
  mocked_calls += '-Wl,--wrap=plait_' + call
endforeach
test('nccl-offers', executable('test_offers', 'test_offers.c', objects: nccl_objects,
  link_args: mocked_calls, dependencies: test_dependency), suite: 'unit', timeout: 60)

# A plugin without the library, which it takes from the test that loads it.
diverted_calls = []
foreach call : ['inspect', 'listen', 'listener_close', 'connect', 'try_accept', 'stream_close', 'gpu_register']
  diverted_calls += '-Wl,--wrap=plait_' + call
endforeach
bare_plugin = shared_module('bare-plugin', objects: nccl_objects, link_args: [diverted_calls, '-Wl,-z,nodelete',
  '-Wl,--version-script=' + nccl_map])
test('nccl-simulated', executable('test_simulated', 'test_simulated.c', 'driver.c', metered_library,
  c_args: '-DPLUGIN_PATH="@0@"'.format(bare_plugin.full_path()), link_with: qp_fixture, link_depends: bare_plugin,
  export_dynamic: true, dependencies: [ranks_dependency, cluster_dependency]), suite: 'unit', timeout: 120)

foreach transport : ['shm', 'tcp']
  test('nccl-' + transport, nccl_programs['test_transfers'], env: {'PLAIT_TRANSPORT': transport}, suite: transport,
    timeout: 300)
endforeach

on_two_rails = ['sh', '-c', '"$1" && "$2" && "$0" 4 --rails 2 && exec "$3"', files('../fabric/hosts')]
test('nccl-rc', guest, args: ['--timeout', '400', on_two_rails, nccl_programs['test_transfers'],
  nccl_programs['test_gpu'], nccl_programs['test_fabric']], env: {'PLAIT_TRANSPORT': 'rc'},
  suite: 'soft-roce', timeout: 500, is_parallel: false)
