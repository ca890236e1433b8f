fragment_texts = custom_target(output: 'first.inc', command: [find_program('python3'), files('manual.py'), '@OUTDIR@'],
  build_always_stale: true)
fragments = executable('fragments', 'fragments.c', fragment_texts, dependencies: sim_dependency)
train = executable('train', example, dependencies: plait_dependency)

manual_test = find_program('test_manual.py')
manual_needs = [plait_command, plait_library, man_page, fragments, train, link_programs['properties']]
test('manual', manual_test, args: [meson.project_build_root(), 'Examples', 'Text'], depends: manual_needs,
  suite: 'tools', timeout: 600)
test('manual-guest', manual_test, args: [meson.project_build_root(), 'Guest'], depends: manual_needs,
  suite: 'soft-roce', timeout: 600)
