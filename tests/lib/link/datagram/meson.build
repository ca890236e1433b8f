datagram_bed = static_library('datagram-bed', 'bed.c', dependencies: [test_dependency, sim_dependency])

foreach name : ['delivery', 'faults', 'congestion']
  test('datagram-' + name, executable('test_' + name, 'test_' + name + '.c', link_with: datagram_bed,
    dependencies: [test_dependency, sim_dependency]), suite: 'unit', timeout: 300)
endforeach

test('datagram-jobs', executable('test_jobs', 'test_jobs.c', metered_library, link_with: qp_fixture,
  dependencies: [test_dependency, cluster_dependency]), suite: 'unit', timeout: 300)

datagram_device = executable('test_device', 'test_device.c', dependencies: ranks_dependency)
fabric_scripts = meson.project_source_root() / 'tests/fabric'
test('datagrams', guest, suite: 'soft-roce', timeout: 400, is_parallel: false, env: {'PLAIT_TRANSPORT': 'ud'},
  args: ['--timeout', '300', 'sh', '-c',
    '"$2" && "$3" && "$0/hosts" 3 --mtu 9000,1500,9000 && SHAPE="$0/shape" exec "$1"',
    fabric_scripts, datagram_device, fabric_programs['kills'], link_programs['properties']])
