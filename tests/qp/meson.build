# A copy of the library that allocates through heap.c. It comes first on the link line, so it is the one used.
heap_renames = []
foreach call : ['malloc', 'calloc', 'realloc', 'reallocarray', 'free', 'mmap64', 'munmap']
  heap_renames += ['--redefine-sym', '@0@=heap_@0@'.format(call)]
endforeach
metered_library = custom_target(input: merged_object, output: 'plait-metered.o',
  command: [find_program('objcopy'), heap_renames, '@INPUT@', '@OUTPUT@'])

qp_fixture = static_library('qp-fixture', 'fixture.c', 'gpu.c', 'heap.c', 'joint.c', 'mistake.c', 'schedule.c',
  dependencies: [ranks_dependency, cluster_dependency])

foreach name : ['calls', 'setup', 'budget', 'faults', 'loss', 'fairness', 'memory', 'paths', 'fallback', 'gpu', 'ranges', 'silence', 'slowness', 'sweep', 'windows']
  test('qp-' + name, executable('test_' + name, 'test_' + name + '.c', metered_library, link_with: qp_fixture,
    dependencies: [test_dependency, cluster_dependency]), suite: 'unit', timeout: 600)
endforeach

test('qp-costs', executable('test_costs', 'test_costs.c', dependencies: [test_dependency, costs_dependency]),
  suite: 'unit', timeout: 120)
