faulty_command = executable('plait-faulty', command_main, 'faulty.c', dependencies: command_dependency,
  link_args: ['-Wl,--wrap=plait_allreduce', '-Wl,--wrap=plait_broadcast', '-Wl,--wrap=plait_alltoall',
    '-Wl,--wrap=plait_gatherv', '-Wl,--wrap=plait_group_set_scale', '-Wl,--wrap=plait_stream_send'])

test('pattern', executable('test_pattern', 'test_pattern.c', dependencies: [test_dependency, command_dependency]),
  suite: 'tools', timeout: 300)
test('samples', executable('test_samples', 'test_samples.c', dependencies: [test_dependency, command_dependency]),
  suite: 'tools', timeout: 60)
test('session', executable('test_session', 'test_session.c', dependencies: test_dependency),
  env: {'TESTED_COMMAND': plait_command.full_path()}, depends: plait_command, suite: 'tools', timeout: 300)

test('run', find_program('run.sh'), args: plait_command, suite: 'tools', timeout: 300)
test('verdict', executable('test_verdict', 'test_verdict.c', dependencies: [test_dependency, command_dependency]),
  suite: 'tools', timeout: 120)
faulty_probe = executable('plait-faulty-probe', command_main, 'faulty_probe.c', dependencies: command_dependency,
  link_args: '-Wl,--wrap=plait_recv')
test('check', find_program('check.sh'), args: [plait_command, faulty_probe], suite: 'tools', timeout: 300)
test('info', find_program('info.sh'), args: plait_command, suite: 'tools', timeout: 300)
test('plan', find_program('plan.sh'), args: plait_command, suite: 'tools', timeout: 120)
test('bench-overlay', find_program('overlay.sh'), args: plait_command, suite: 'tools', timeout: 120)
test('bench-fabric', find_program('fabric.sh'), args: plait_command, suite: 'tools', timeout: 120)
test('scale', find_program('scale.sh'), args: [plait_command, faulty_command], suite: 'tools', timeout: 120)
test('compare', find_program('test_compare.py'), env: {'PYTHONPATH': meson.project_source_root() / 'bench'},
  suite: 'tools', timeout: 120)
test('progress', find_program('test_progress.py'), args: plait_command, suite: 'tools', timeout: 120)
test('plot', find_program('test_plot.py'), args: plait_command, suite: 'tools', timeout: 180)
test('first-hosts', find_program('test_first_hosts.py'), args: plait_command, suite: 'tools', timeout: 240)
test('plain-build', find_program('plain_build.sh'), args: meson.project_source_root(), suite: 'tools', timeout: 120)
test('usage', find_program('usage.sh'), args: [plait_command, meson.project_version()], suite: 'tools',
  timeout: 300)

foreach transport : ['shm', 'tcp']
  test('bench-' + transport, find_program('bench.sh'), args: [plait_command, faulty_command, transport],
    suite: 'tools', timeout: 600)
  test('connections-' + transport, find_program('connections.sh'), args: [plait_command, faulty_command, transport],
    suite: 'tools', timeout: 300)
endforeach

census = executable('census', 'census.c', dependencies: command_dependency)
test('pool', find_program(meson.project_source_root() / 'scripts/guest'),
  args: ['--timeout', '500', files('pool.sh'), plait_command, census], suite: 'soft-roce', timeout: 600,
  is_parallel: false)

example = meson.project_source_root() / 'examples/allreduce.c'
example_compiler = cc.cmd_array()
if get_option('b_sanitize') != 'none'
  example_compiler += '-fsanitize=' + get_option('b_sanitize')
endif

# Built here too, so that the compiler's warnings and clang-tidy see it.
executable('example-allreduce', example, dependencies: plait_dependency)
test('installed', find_program('installed.sh'), args: [meson.project_build_root(), example, example_compiler],
  depends: [plait_command, plait_library], suite: 'tools', timeout: 300)

observed_rank = executable('observed', 'observed.c', dependencies: internal_dependency,
  link_args: '-Wl,--wrap=clock_gettime')
foreach name : ['status', 'trace']
  test(name, find_program(name + '.sh'), args: [plait_command, observed_rank], suite: 'tools', timeout: 600)
endforeach
