/* Direct transfers: those with GPU memory at either end. No packet can be filled from it or copied to it, so
 * every byte goes as a WRITE. A range whose address has died goes back to the receiver, who grants it again.
 *
 * Grants and returns are packets, which arrive exactly once. So each range that is still missing is in one
 * place only: with the receiver, with the sender, or in a packet between them. */
#ifndef PLAIT_QP_DIRECT_H
#define PLAIT_QP_DIRECT_H

#include "qp/outbox.h"

/* Returns whether the lead can carry WRITEs. If not, it is made to give way to RC, or the peer is lost. */
bool direct_claim_link(struct connection *lead);

/* Serves the route's direct receives. Returns whether it got anywhere. */
bool direct_grant(struct connection *lead);

/* Hands back a range that the send was granted. Returns false while there is no room for the packet. */
bool direct_return(struct connection *lead, struct transfer *transfer, uint64_t offset, uint64_t length);

/* The same for a WRITE that never arrived, which it then frees. */
bool direct_return_write(struct connection *lead, struct packet *stale);

void direct_hear_return(struct connection *connection, const struct packet_header *header);

#endif
