test('reduce-scalar', executable('test_scalar', 'test_scalar.c', dependencies: test_dependency),
  suite: 'unit', timeout: 120)

compare_set = executable('compare_set', 'compare_set.c', dependencies: internal_dependency)
native_sets = {'x86_64': ['avx2', 'avx512'], 'aarch64': ['neon']}
foreach name : ['scalar'] + native_sets.get(host_machine.cpu_family(), [])
  test('reduce-set-' + name, compare_set, args: name, suite: name == 'scalar' ? 'unit' : 'cpu', timeout: 120)
endforeach

test('reduce-emulated-neon', find_program('neon.sh'), args: [meson.project_source_root(), files('compare_set.c'),
  reduce_sources], suite: 'neon', timeout: 300)
