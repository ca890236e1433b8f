/* What a team's algorithms are chosen and laid out by. It follows from the ranks' names, so that all agree.
 */
#ifndef PLAIT_COLL_TERRAIN_H
#define PLAIT_COLL_TERRAIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct team;

/* Times are in picoseconds. Only their ratios matter. */
struct link_model {
    uint64_t latency;
    uint64_t per_message; /* What one more costs while others are under way. */
    uint64_t per_eager_message;
    uint64_t per_cache_miss; /* For a message whose QP the NIC must fetch. */
    uint64_t per_byte;
    uint64_t per_connect;
    size_t eager_most; /* A longer message waits for a grant. */
    size_t piece;      /* The size that the link carries best. */
};

/* Ranks that run an algorithm together. Algorithms speak of places in it. */
struct circle {
    const int *ranks; /* By place; NULL where they are the same. */
    int size;
    int place; /* This rank's. */
};

struct terrain {
    const struct link_model *link; /* The slowest that the team uses. */
    const struct link_model *link_within_host;
    bool is_local;        /* Every pair of ranks is expected to share memory. */
    uint32_t connections; /* What every rank can have at once. */
    struct circle by_rank;
    struct circle by_host; /* The ranks of a host are neighbours. */

    /* The rest is set only where there are several hosts, and one has several ranks. */
    int *places; /* Each rank's in `by_host`. The circles' ranks lie in the same block. */
    struct circle host;
    struct circle across; /* The rank with this one's place on each host, if every host has one. */
    int fewest_on_a_host;
    int most_on_a_host;
};

/* Returns false when out of memory. */
bool terrain_survey(struct terrain *terrain, const struct team *team);
void terrain_free(struct terrain *terrain);

static inline bool needs_grant(const struct link_model *link, uint64_t bytes)
{
    return bytes > link->eager_most;
}

static inline bool terrain_has_levels(const struct terrain *terrain)
{
    return terrain->places;
}

static inline int terrain_place_of(const struct terrain *terrain, uint32_t rank)
{
    return terrain->places ? terrain->places[rank] : (int)rank;
}

/* Places count round the circle, from twice its size below 0. */
static inline int circle_wrap(const struct circle *circle, int place)
{
    return (place + 2 * circle->size) % circle->size;
}

static inline int circle_rank(const struct circle *circle, int place)
{
    return circle->ranks ? circle->ranks[circle_wrap(circle, place)] : circle_wrap(circle, place);
}

#endif
