cluster_library = static_library('plait-cluster', 'cluster.c', 'exercise.c', 'turns.c', 'uneven.c',
  dependencies: sim_dependency)
cluster_dependency = declare_dependency(link_with: cluster_library, dependencies: sim_dependency)
