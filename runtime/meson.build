library_sources += files('background.c', 'buckets.c', 'collectives.c', 'config.c', 'counters.c', 'dial.c', 'driver.c',
  'extents.c', 'flush.c', 'gpu_checks.c', 'gpu_spans.c',
  'groups.c', 'init.c', 'inspect.c', 'joining.c', 'loopback.c', 'memory.c', 'messages.c', 'process.c', 'rdma.c', 'recovery.c',
  'rehearsal.c', 'requests.c', 'runtime.c', 'speeds.c', 'streams.c', 'timeout.c', 'uneven.c', 'waiting.c')
library_sources += files('inspect_host.c', 'metrics.c', 'metrics_file.c', 'plans.c', 'scribe.c')
subdir('sharing')
subdir('status')
subdir('trace')
