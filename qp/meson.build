library_sources += files('budget.c', 'bundle.c', 'chunks.c', 'connection.c', 'context.c', 'direct.c',
  'engine.c', 'progress.c', 'timers.c', 'wind_down.c', 'fallback.c', 'handshake.c',
  'inbox.c', 'landing.c', 'outbox.c', 'pacing.c', 'pairing.c', 'peer.c', 'pump.c', 'ranges.c', 'receive.c', 'replay.c',
  'route.c', 'send.c', 'slowness.c', 'spread.c', 'stall.c', 'stash.c', 'steering.c', 'supply.c', 'teardown.c', 'transfer.c',
  'trace.c', 'transit.c')
