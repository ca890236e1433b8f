#include "coll/overlay/probes.h"

#include "lib/base/random.h"

#include <math.h>

enum {
    STALE_AGE = 4,
    LEAST_KIB = 2,
    MESSAGE_SHARE = 32, /* A probe is at most this fraction of the message, */
    TIME_SHARE = 3      /* and should take at most this fraction of its time. */
};

static bool carries_data(const struct vertex *sender, int receiver)
{
    for (const struct edge *edge = sender->edges; edge < sender->edges + sender->degree; edge++) {
        if (edge->peer == receiver)
            return edge->bytes[SIDE_SENDING] > 0;
    }
    return false;
}

/* 0 if the pair needs no probe. One that is picking up speed comes before the others of its age. */
static unsigned need_of(const struct pair_speed *pair)
{
    unsigned need = pair->age + (pair->is_rising || pair->pace == 0 ? STALE_AGE : 0);

    return need >= STALE_AGE ? need : 0;
}

static int choose_receiver(struct coordinator *coordinator, const struct vertex *mesh, int sender)
{
    uint64_t first = random_next(&coordinator->random) % (uint64_t)coordinator->ranks;
    int best = NOBODY;
    unsigned most = 0;

    for (int count = 0; count < coordinator->ranks; count++) {
        int rank = ((int)first + count) % coordinator->ranks;
        unsigned need = need_of(speed_of(&coordinator->speeds, sender, rank));

        if (need > most && rank != sender && !coordinator->seats[rank].draft->probe_from.kib &&
            !carries_data(&mesh[sender], rank)) {
            best = rank;
            most = need;
        }
    }
    return best;
}

static uint16_t kib_for(const struct coordinator *coordinator, const struct pair_speed *pair, double seconds)
{
    double most = fmin((double)coordinator->collective->plan.bytes / MESSAGE_SHARE, PROBE_KIB_MAX * KIB);
    double bytes = pair->pace > 0 ? fmin(most, seconds / TIME_SHARE / pair->pace) : most / 2;

    return (uint16_t)fmax(bytes / KIB, LEAST_KIB);
}

void probes_add(struct coordinator *coordinator, const struct vertex *mesh, double seconds)
{
    uint64_t first = random_next(&coordinator->random) % (uint64_t)coordinator->ranks;

    for (int count = 0; count < coordinator->ranks; count++) {
        int sender = ((int)first + count) % coordinator->ranks;
        int receiver = choose_receiver(coordinator, mesh, sender);

        if (receiver == NOBODY)
            continue;

        uint16_t kib = kib_for(coordinator, speed_of(&coordinator->speeds, sender, receiver), seconds);

        coordinator->seats[sender].draft->probe_to = (struct probe){(uint16_t)receiver, kib};
        coordinator->seats[receiver].draft->probe_from = (struct probe){(uint16_t)sender, kib};
    }
}
