costs_library = static_library('plait-counting', 'costs.c', dependencies: cluster_dependency)
costs_dependency = declare_dependency(link_with: costs_library, dependencies: cluster_dependency)

executable('plait-costs', 'main.c', dependencies: costs_dependency)
