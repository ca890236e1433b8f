/* Short messages that queue for one connection travel together, in one packet. That is what lets a shared QP
 * carry many streams for little more than the cost of one. A lone message never waits for company. */
#ifndef PLAIT_QP_BUNDLE_H
#define PLAIT_QP_BUNDLE_H

#include "qp/connection.h"

/* Sends the short messages at the head of the route's urgent queue. Returns false, and sends none, if there
 * are fewer than two or there is no room. */
bool bundle_send(struct connection *connection);

/* Takes the first message off the `*length` bytes at `*place`. Returns NULL if they are malformed. */
const struct packet_header *bundle_next(const char **place, uint32_t *length);

#endif
