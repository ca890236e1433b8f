test('link-providers', executable('test_providers', 'test_providers.c', metered_library, link_with: qp_fixture,
  dependencies: [test_dependency, cluster_dependency]), suite: 'unit', timeout: 120)
