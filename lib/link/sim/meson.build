# Not part of libplait: only tests and benchmarks link it.
sim_library = static_library('plait-sim',
  'addresses.c', 'async.c', 'buffers.c', 'completions.c', 'datagrams.c', 'device.c', 'events.c', 'fabric.c',
  'faults.c', 'flush.c', 'gpu.c', 'handles.c', 'headers.c', 'host.c', 'memory.c', 'nic.c', 'notices.c', 'profiles.c',
  'qp.c', 'reads.c', 'receives.c', 'relaxed.c', 'requester.c', 'responder.c', 'sends.c', 'shaper.c', 'topology.c',
  'transitions.c', 'work.c', 'world.c',
  include_directories: internal_includes, dependencies: library_dependencies)
sim_dependency = declare_dependency(link_with: sim_library, dependencies: internal_dependency)
