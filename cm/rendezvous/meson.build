library_sources += files('address.c', 'agreement.c', 'dial.c', 'exchange.c', 'guest.c', 'invitation.c',
  'meet.c', 'ranges.c', 'roster.c', 'serve.c', 'visit.c', 'wire.c')
