plugin_path = '-DPLUGIN_PATH="@0@"'.format(nccl_plugin.full_path())
nccl_driver = static_library('nccl-driver', 'driver.c', 'proxy.c', c_args: plugin_path, dependencies: ranks_dependency)

nccl_programs = {}
foreach name : ['test_setup', 'test_transfers', 'test_fabric', 'bandwidth']
  nccl_programs += {name: executable(name, name + '.c', c_args: plugin_path, link_with: nccl_driver,
    link_depends: nccl_plugin, dependencies: ranks_dependency)}
endforeach

test('nccl-setup', nccl_programs['test_setup'], env: {'PLAIT_TRANSPORT': 'tcp'}, suite: 'unit', timeout: 120)
foreach transport : ['shm', 'tcp']
  test('nccl-' + transport, nccl_programs['test_transfers'], env: {'PLAIT_TRANSPORT': transport}, suite: transport,
    timeout: 300)
endforeach

on_two_rails = ['sh', '-c', '"$1" && "$0" 2 --rails 2 && exec "$2"', files('../fabric/hosts')]
test('nccl-rc', guest, args: ['--timeout', '400', on_two_rails, nccl_programs['test_transfers'],
  nccl_programs['test_fabric']], env: {'PLAIT_TRANSPORT': 'rc'}, suite: 'soft-roce', timeout: 500, is_parallel: false)
