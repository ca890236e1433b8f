foreach name : ['filter', 'gid', 'ports', 'problems']
  test('verbs-' + name,
    executable('test_' + name, 'test_' + name + '.c', 'mock_host.c', synthetic_machine,
      dependencies: test_dependency),
    suite: 'unit', timeout: 120)
endforeach

wrapped_verbs = []
foreach call : ['open_device', 'close_device', 'create_comp_channel', 'is_fork_initialized', 'fork_init']
  wrapped_verbs += '-Wl,--wrap=ibv_' + call
endforeach
test('verbs-system',
  executable('test_system', 'test_system.c', link_args: wrapped_verbs, dependencies: test_dependency),
  suite: 'unit', timeout: 120)

test('verbs-flush', executable('test_flush', 'test_flush.c', dependencies: [test_dependency, sim_dependency]),
  suite: 'unit', timeout: 120)
