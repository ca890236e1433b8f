library_sources += files('connect.c', 'device.c', 'events.c', 'fence.c', 'filter.c', 'flush.c', 'gid.c', 'link.c',
  'ports.c', 'post.c', 'queue_pair.c', 'rdma_cm.c', 'receives.c', 'survey_device.c', 'survey_text.c', 'system.c')
library_sources += files('survey_host.c', 'survey_problems.c')
