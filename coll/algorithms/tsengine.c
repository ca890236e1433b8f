/* The scheduler of Zhou et al., "TSEngine" (IEEE TNSM 18(4), 2021), which `adaptive` is measured against. It
 * builds no tree beforehand, and moves whole messages. To reduce, any two ranks that wait are paired. To
 * spread, each rank that has the data is given one receiver at a time. */
#include "coll/algorithm.h"
#include "coll/overlay/coordinator.h"
#include "lib/base/random.h"

#include <math.h>

enum {
    LIFETIME = 5
};

static const double GREED_MOST = 0.9;

static int root_of(const struct coordinator *coordinator)
{
    const struct signature *call = &coordinator->collective->signature;

    return call_has_root(call->call) ? (int)call->root : COORDINATOR;
}

static bool has_result(const struct coordinator *coordinator, int rank)
{
    return coordinator->seats[rank].has_result ||
           (rank == root_of(coordinator) && !coordinator->collective->shape->combines);
}

/* A send seems over once it is queued, so the receiver's report is what frees the sender. */
static bool is_idle(const struct coordinator *coordinator, int rank)
{
    const struct seat *seat = &coordinator->seats[rank];
    const struct seat *partner = seat->partner == NOBODY ? NULL : &coordinator->seats[seat->partner];

    return seat_is_ready(seat) && (!partner || partner->reports > seat->partners_orders);
}

static bool waits_to_reduce(const struct coordinator *coordinator, int rank)
{
    const struct seat *seat = &coordinator->seats[rank];

    return coordinator->collective->shape->combines && seat_is_ready(seat) && !seat->has_given &&
           !seat->has_result;
}

/* The rank that has waited longest, after the root. */
static int first_in_queue(const struct coordinator *coordinator, int apart_from)
{
    int first = NOBODY;

    for (int rank = 0; rank < coordinator->ranks; rank++) {
        if (rank == apart_from || !waits_to_reduce(coordinator, rank))
            continue;
        if (rank == root_of(coordinator))
            return rank;
        if (first == NOBODY || coordinator->seats[rank].ready_since < coordinator->seats[first].ready_since)
            first = rank;
    }
    return first;
}

static int count_unserved(const struct coordinator *coordinator)
{
    int count = 0;

    for (int rank = 0; rank < coordinator->ranks; rank++)
        count += !has_result(coordinator, rank);
    return count;
}

static int next_asker(const struct coordinator *coordinator)
{
    for (int rank = 0; rank < coordinator->ranks; rank++) {
        if (has_result(coordinator, rank) && seat_is_ready(&coordinator->seats[rank]) &&
            (is_idle(coordinator, rank) || !count_unserved(coordinator)))
            return rank;
    }
    return NOBODY;
}

static bool has_pair(const struct coordinator *coordinator)
{
    return first_in_queue(coordinator, first_in_queue(coordinator, NOBODY)) != NOBODY;
}

static bool is_due(const struct coordinator *coordinator, uint64_t now)
{
    (void)now;
    return has_pair(coordinator) || next_asker(coordinator) != NOBODY;
}

static void order_own_part(struct coordinator *coordinator, int rank, bool is_last)
{
    struct seat *seat = &coordinator->seats[rank];

    coordinator_draft(coordinator, rank, 1, is_last);
    coordinator_order(coordinator, rank, 0, seat->parts ? ROLE_TAKE_KEPT : ROLE_TAKE_INPUT, 0);
    seat->parts += !seat->parts;
}

static void reduce_pair(struct coordinator *coordinator, int sender, int receiver)
{
    struct seat *seats = coordinator->seats;
    bool is_rooted = coordinator->collective->shape->only_root_receives;
    int parts = (int)(larger((uint64_t)seats[sender].parts, 1) + larger((uint64_t)seats[receiver].parts, 1));

    order_own_part(coordinator, sender, is_rooted);
    coordinator_order(coordinator, sender, 0, ROLE_GATHER_TO, receiver);
    seats[sender].has_given = true;

    order_own_part(coordinator, receiver, is_rooted && parts == coordinator->ranks);
    coordinator_order(coordinator, receiver, 0, ROLE_GATHER_FROM, sender);
    coordinator_order(coordinator, receiver, 0, ROLE_KEEP, 0);
    seats[receiver].parts = parts;
    seats[receiver].has_result = parts == coordinator->ranks;
    if (seats[receiver].has_result)
        coordinator_order(coordinator, receiver, 0, ROLE_FINISH, 0);
}

static void pair_up(struct coordinator *coordinator)
{
    int first = first_in_queue(coordinator, NOBODY);
    int second = first_in_queue(coordinator, first);
    float forth = speed_of(&coordinator->speeds, first, second)->pace;
    float back = speed_of(&coordinator->speeds, second, first)->pace;

    if (first != root_of(coordinator) && forth > 0 && (back == 0 || forth < back))
        reduce_pair(coordinator, first, second);
    else
        reduce_pair(coordinator, second, first);
}

/* The fastest known receiver, as often as the known ones' share. Otherwise any, unknown ones first. It may
 * not have entered the call yet, and then finds its orders waiting. */
static int choose_receiver(struct coordinator *coordinator, int sender)
{
    int choices[2] = {NOBODY, NOBODY}; /* These two are by whether its speed is known. */
    uint64_t counts[2] = {0, 0};
    int fastest = NOBODY;

    for (int rank = 0; rank < coordinator->ranks; rank++) {
        float pace = speed_of(&coordinator->speeds, sender, rank)->pace;
        bool is_known = pace > 0;

        if (has_result(coordinator, rank))
            continue;
        if (random_next(&coordinator->random) % ++counts[is_known] == 0)
            choices[is_known] = rank;
        if (is_known && (fastest == NOBODY || pace < speed_of(&coordinator->speeds, sender, fastest)->pace))
            fastest = rank;
    }

    double greed = fmin((double)counts[true] / (double)(counts[true] + counts[false]), GREED_MOST);

    if (random_fraction(&coordinator->random) < greed)
        return fastest;
    return choices[!counts[false]];
}

static void serve(struct coordinator *coordinator, int sender)
{
    int unserved = count_unserved(coordinator);

    coordinator_draft(coordinator, sender, 1, unserved <= 1);
    if (!unserved)
        return;

    int receiver = choose_receiver(coordinator, sender);
    struct seat *seats = coordinator->seats;

    coordinator_order(coordinator, sender, 0, ROLE_TAKE_KEPT, 0);
    coordinator_order(coordinator, sender, 0, ROLE_SPREAD_TO, receiver);
    seats[sender].partner = receiver;
    seats[sender].partners_orders = seats[receiver].orders + 1;

    coordinator_draft(coordinator, receiver, 1, unserved == 1);
    coordinator_order(coordinator, receiver, 0, ROLE_SPREAD_FROM, sender);
    coordinator_order(coordinator, receiver, 0, ROLE_KEEP, 0);
    seats[receiver].has_result = true;
}

static void schedule(struct coordinator *coordinator)
{
    while (!coordinator->is_out_of_memory && has_pair(coordinator))
        pair_up(coordinator);
    while (!coordinator->is_out_of_memory && next_asker(coordinator) != NOBODY)
        serve(coordinator, next_asker(coordinator));
}

static bool plan(struct collective *collective)
{
    return plan_usual(collective) && overlay_suits(collective);
}

static const struct scheduler scheduler = {
    .rules = {.lifetime = LIFETIME, .weight = 1}, .is_due = is_due, .schedule = schedule};

const struct algorithm any_tsengine = {
    .name = ALGO_TSENGINE, .takes_vector = true, .plan = plan, .scheduler = &scheduler};
