test_main = static_library('test-main', 'main.c', include_directories: internal_includes,
  dependencies: check_dependency)
test_dependency = declare_dependency(link_with: test_main, dependencies: [check_dependency, internal_dependency])

ranks_library = static_library('test-ranks', 'dispute.c', 'draw.c', 'drawn_job.c', 'layout.c', 'pattern.c', 'ranks.c',
  'reference.c', 'trial.c', 'trial_call.c', dependencies: test_dependency)
ranks_dependency = declare_dependency(link_with: ranks_library, dependencies: test_dependency)

# Programs that work over any link. tests/fabric runs them over each.
link_programs = {}
