#include "backends/nccl/registrations.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

/* A registered range with no holder lingers while a held one overlaps it, whose transfers may use its keys.
 */
struct net_range {
    struct net_range *next;
    uintptr_t start;
    uintptr_t end;
    unsigned holders;
    bool is_registered;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct net_range *ranges;
static bool has_warned;

static bool overlap(const struct net_range *left, const struct net_range *right)
{
    return left->start < right->end && right->start < left->end;
}

static bool overlaps_a_held_one(const struct net_range *range)
{
    for (struct net_range *each = ranges; each; each = each->next) {
        if (each->holders && overlap(each, range))
            return true;
    }
    return false;
}

/* Whether what the two have in common has been held all along, and so still has the pages it had. */
static bool is_common_part_held(const struct net_range *left, const struct net_range *right)
{
    uintptr_t start = left->start > right->start ? left->start : right->start;
    uintptr_t end = left->end < right->end ? left->end : right->end;

    for (struct net_range *each = ranges; each; each = each->next) {
        if (each->holders && each->start <= start && end <= each->end)
            return true;
    }
    return false;
}

static void try_to_register(struct net_range *range)
{
    range->is_registered = plait_register(NULL, (void *)range->start, range->end - range->start) == PLAIT_OK;
    if (!range->is_registered && !has_warned) {
        net_log(PLAIT_LOG_WARN, "%s Such buffers are copied, which is slower.", plait_last_error());
        has_warned = true;
    }
}

static nccl_result hold(struct net_range wanted, struct net_range **out)
{
    bool is_vacant = true;

    for (struct net_range *each = ranges; each; each = each->next) {
        if (each->holders && each->start == wanted.start && each->end == wanted.end) {
            each->holders++;
            *out = each;
            return NCCL_SUCCESS;
        }
        if (!each->is_registered || !overlap(each, &wanted))
            continue;
        if (!each->holders && !is_common_part_held(each, &wanted))
            return net_fail(
                NCCL_INVALID_USAGE,
                "Cannot register the memory at %p. It was part of a buffer that is deregistered, but whose "
                "keys are still in use for a buffer that overlaps it. Deregister that one first.",
                (void *)wanted.start);
        is_vacant = false;
    }

    struct net_range *range = malloc(sizeof *range);

    if (!range)
        return net_fail_out_of_memory();

    *range = wanted;
    if (is_vacant && range->end > range->start)
        try_to_register(range);
    range->next = ranges;
    ranges = range;
    *out = range;
    return NCCL_SUCCESS;
}

nccl_result net_range_hold(void *data, size_t size, struct net_range **out)
{
    pthread_mutex_lock(&mutex);

    nccl_result result =
        hold((struct net_range){.start = (uintptr_t)data, .end = (uintptr_t)data + size, .holders = 1}, out);

    pthread_mutex_unlock(&mutex);
    return result;
}

static void drop_unused(void)
{
    for (struct net_range **place = &ranges; *place;) {
        struct net_range *each = *place;

        if (each->holders || (each->is_registered && overlaps_a_held_one(each))) {
            place = &each->next;
            continue;
        }
        if (each->is_registered)
            plait_deregister(NULL, (void *)each->start);
        *place = each->next;
        free(each);
    }
}

void net_range_release(struct net_range *range)
{
    pthread_mutex_lock(&mutex);
    if (!--range->holders)
        drop_unused();
    pthread_mutex_unlock(&mutex);
}
