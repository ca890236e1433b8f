/* PLAIT_TRANSPORT=auto between RC and datagrams. RC comes first. Datagrams serve a peer that the budget has
 * no QP for, or whose path is losing packets. The change is a close and a connect, so replay covers it. */
#ifndef PLAIT_QP_FALLBACK_H
#define PLAIT_QP_FALLBACK_H

#include "qp/connection.h"

/* Whether the peer can be served either way. */
static inline bool fallback_is_possible(const struct peer *peer)
{
    return !peer->gpu_streams && peer_may_use(peer, LINK_VERBS) && peer_may_use(peer, LINK_DATAGRAM) &&
           (!peer->fallback.datagrams_due || engine_now(peer->engine) >= peer->fallback.datagrams_due);
}

/* Whether a new RC connection of the route, on the account of `sponsor`, would have to evict a busy one. */
bool fallback_lacks_room(const struct route *route, const struct context *sponsor);

/* The link for the route's next connection, or NULL. */
struct carrier *fallback_choose_carrier(const struct route *route, const struct context *sponsor);

/* Keeps the peer on datagrams for a time, which doubles with each call. */
void fallback_shun_rc(struct peer *peer, bool is_lossy);

/* Keeps the peer on RC for a time, whatever the budget. */
void fallback_shun_datagrams(struct peer *peer);

/* RC has stalled on the way from the peer. */
void fallback_note_loss(struct connection *lead);

/* A lead has broken, and the one before it had carried nothing. */
void fallback_note_failures(const struct connection *lead);

/* Logs and counts a lead that has come up, if it stands in for RC. */
void fallback_announce(const struct connection *lead);

/* Call it at each sweep while the lead is up. It sends bulk traffic back to RC when that may work. */
void fallback_sweep(struct connection *lead, uint64_t now);

#endif
