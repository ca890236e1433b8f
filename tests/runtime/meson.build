foreach name : ['groups', 'messages', 'streams', 'memory', 'host_process', 'going_on', 'sharing']
  link_programs += {name: executable('test_' + name, 'test_' + name + '.c', dependencies: ranks_dependency)}
endforeach

test('elastic', find_program('elastic.sh'), suite: 'unit', timeout: 120, args: [plait_command,
  executable('example-elastic', meson.project_source_root() / 'examples/elastic.c', dependencies: plait_dependency)])

test('bad-input', executable('test_bad_input', 'test_bad_input.c', dependencies: ranks_dependency),
  env: {'PLAIT_TRANSPORT': 'shm'}, suite: 'unit', timeout: 180)

sharing_faults = executable('test_sharing_faults', 'test_sharing_faults.c', dependencies: ranks_dependency)
foreach transport : ['shm', 'tcp']
  test('sharing-faults-' + transport, sharing_faults, env: {'PLAIT_TRANSPORT': transport}, suite: transport,
    timeout: 180)
endforeach

test('sharing-example', find_program('sharing_example.sh'), suite: 'unit', timeout: 180,
  args: [plait_command, sharing_example])
