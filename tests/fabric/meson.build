guest = find_program(meson.project_source_root() / 'scripts/guest')
each = find_program('each').full_path()

all_link_programs = []
foreach name, program : link_programs
  all_link_programs += program
  foreach transport : ['shm', 'tcp']
    test(name + '-' + transport, program, env: {'PLAIT_TRANSPORT': transport}, suite: transport, timeout: 300)
  endforeach
endforeach

fabric_programs = {}
foreach name : ['recovery', 'locked_memory', 'hosts', 'containers', 'outages', 'strangers', 'kills', 'pairs']
  fabric_programs += {name: executable('test_' + name, 'test_' + name + '.c', dependencies: ranks_dependency,
    link_args: name == 'recovery' ? ['-Wl,--wrap=rdma_connect'] : [])}
endforeach
windows_program = executable('test_windows', 'test_windows.c', '../qp/mistake.c', dependencies: ranks_dependency)

make_hosts = ['sh', '-c', '"$0" 3 --mtu 9000,1500,9000 --router-mtu 1500 && exec "$@"', files('hosts')]
device_programs = [fabric_programs['recovery'], fabric_programs['locked_memory'], windows_program]

# Each entry is one boot of the guest.
guest_runs = {
  'calls-rc': [each, all_link_programs],
  'device-6.1': ['--kernel', '6.1', each, device_programs],
  'device-6.12': ['--kernel', '6.12', each, device_programs],
  'hosts': [make_hosts, each, fabric_programs['hosts'], fabric_programs['containers'],
    fabric_programs['strangers'], fabric_programs['outages']],
  'pairs': ['sh', '-c', '"$0" 4 && PAIRS="$1" exec "$2"', files('hosts', 'pairs'), fabric_programs['pairs']],
}

foreach name, arguments : guest_runs
  test(name, guest, args: ['--timeout', '900', arguments], env: {'PLAIT_TRANSPORT': 'rc'}, suite: 'soft-roce',
    timeout: 1000, is_parallel: false)
endforeach

foreach name : ['ecmp', 'rails']
  test(name, guest, args: ['--timeout', '400', files('paths.sh'), plait_command, name], suite: 'soft-roce',
    timeout: 500, is_parallel: false)
endforeach

test('diagnosis', guest, args: ['--timeout', '300', files('check.sh'), plait_command, '4', 'info', 'short'],
  suite: 'soft-roce', timeout: 400, is_parallel: false)
