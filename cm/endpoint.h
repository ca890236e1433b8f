/* The control endpoint: one UDP socket a process, however many peers it has. */
#ifndef PLAIT_CM_ENDPOINT_H
#define PLAIT_CM_ENDPOINT_H

#include "cm/control.h"

#include <plait/plait.h>

/* Names this process anew, with no address. `host` overrides its host identity unless it is "". */
void endpoint_name_process(const char *host, struct process_name *name);

/* Opens the socket, and names this process with its port. */
plait_status endpoint_open(const char *host, struct process_name *name, int *endpoint);

void endpoint_transmit(int endpoint, const struct process_name *to, const void *message, size_t bytes);

/* Takes one datagram, if there is one. In a control message, the sender's address becomes the one that it
 * came from. */
bool endpoint_receive(int endpoint, struct control_message *message, size_t *bytes,
                      struct sockaddr_in6 *from);

/* Takes one report that a datagram was not delivered, if there is one. `*gone` is the id of the process that
 * no longer has its port, or 0 if the report shows nothing of the kind. */
bool endpoint_receive_bounce(int endpoint, uint64_t *gone);

#endif
