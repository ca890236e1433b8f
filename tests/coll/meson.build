foreach name : ['properties', 'algorithms', 'allreduce', 'movement', 'mismatches', 'interruptions', 'failures']
  link_programs += {name: executable('test_' + name, 'test_' + name + '.c', dependencies: ranks_dependency)}
endforeach

# With `auto` these spread their ranks over made-up hosts.
foreach name : ['properties', 'algorithms']
  test(name + '-hosts', link_programs[name], env: {'PLAIT_TRANSPORT': 'auto'}, suite: 'tcp', timeout: 300)
endforeach

test('huge', executable('test_huge', 'test_huge.c', dependencies: ranks_dependency),
  env: {'PLAIT_TRANSPORT': 'shm'}, suite: 'shm', timeout: 300)

test('council', executable('test_council', 'test_council.c', dependencies: [test_dependency, cluster_dependency]),
  suite: 'unit', timeout: 300)

foreach name : ['simulated', 'traffic', 'adaptive']
  test('coll-' + name, executable('test_' + name, 'test_' + name + '.c', metered_library, link_with: qp_fixture,
    dependencies: [test_dependency, cluster_dependency]), suite: 'unit', timeout: 600)
endforeach
subdir('plan')
