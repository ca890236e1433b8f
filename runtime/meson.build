library_sources += files('background.c', 'collectives.c', 'config.c', 'counters.c', 'dial.c', 'driver.c',
  'groups.c', 'init.c', 'inspect.c', 'joining.c', 'memory.c', 'messages.c', 'process.c', 'rdma.c', 'recovery.c',
  'rehearsal.c', 'requests.c', 'runtime.c', 'streams.c', 'waiting.c')
