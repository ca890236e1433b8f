#include "lib/link/rails/rails.h"

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/list.h"
#include "lib/base/numbers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

struct rails {
    struct link base;
    struct link_ops ops;
    struct link *links[RAILS_MAX];
};

struct registrations {
    struct rail_keys keys;
    void *of_rail[RAILS_MAX];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here. */
#define for_each_rail(each, base)                                                                            \
    for (struct link *const *each = rails_of(base)->links;                                                   \
         each < rails_of(base)->links + (base)->rail_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct rails *rails_of(const struct link *base)
{
    return container_of(base, struct rails, base);
}

static void withdraw(struct registrar *registrar, struct region *region)
{
    struct rails *rails = container_of(registrar, struct rails, base.registrar);
    struct registrations *all = region->registration;

    for (uint32_t rail = 0; rail < rails->base.rail_count; rail++) {
        struct region part = {.base = region->base, .size = region->size, .registration = all->of_rail[rail]};

        region_withdraw(&rails->links[rail]->registrar, &part);
    }
    free(all);
}

static int enrol(struct registrar *registrar, struct region *region, bool remotely_writable)
{
    struct rails *rails = container_of(registrar, struct rails, base.registrar);
    struct registrations *all = calloc(1, sizeof *all);

    if (!all)
        return ENOMEM;

    region->registration = all;
    for (uint32_t rail = 0; rail < rails->base.rail_count; rail++) {
        struct registrar *own = &rails->links[rail]->registrar;
        struct region part = *region;
        int error = own->enrol(own, &part, remotely_writable);

        if (error) {
            withdraw(registrar, region);
            region->registration = NULL;
            return error;
        }
        all->of_rail[rail] = part.registration;
        all->keys.local[rail] = part.local_key;
        all->keys.remote[rail] = part.remote_key;
    }
    region->rail_keys = &all->keys;
    return 0;
}

static struct channel *rails_open(struct link *base, void *owner, struct channel_wish wish)
{
    struct link *chosen = rails_of(base)->links[wish.rail];

    /* The budget covers all rails, and a spare QP is of use only on its own. */
    for_each_rail (each, base) {
        if (*each != chosen && (*each)->ops->shed)
            (*each)->ops->shed(*each);
    }
    chosen->events = base->events;
    chosen->tally = base->tally;
    return chosen->ops->open(chosen, owner, wish);
}

/* No rail finishes its part before the next poll. */
static bool rails_flush(struct link *base, struct link_flush *flush, const struct region *region,
                        const void *address)
{
    uint32_t unfinished = 0;

    for_each_rail (each, base)
        unfinished += (*each)->ops->flush(*each, flush, region, address);
    flush->unfinished_rails = unfinished;
    return unfinished;
}

static void rails_copy(struct link *base, struct link_flush *copy, const struct region *to_region, void *to,
                       const struct region *from_region, const void *from, size_t length)
{
    struct link *nearest = rails_of(base)->links[base->nearest_rail];

    nearest->ops->copy(nearest, copy, to_region, to, from_region, from, length);
}

static bool rails_poll(struct link *base)
{
    bool busy = false;

    for_each_rail (each, base)
        busy |= (*each)->ops->poll(*each);
    return busy;
}

static uint64_t rails_poll_due(const struct link *base)
{
    uint64_t due = NEVER;

    for_each_rail (each, base)
        due = smaller(due, (*each)->ops->poll_due(*each));
    return due;
}

static void rails_arm(struct link *base)
{
    for_each_rail (each, base)
        (*each)->ops->arm(*each);
}

static uint64_t rails_service(struct link *base, uint64_t now)
{
    uint64_t due = NEVER;

    for_each_rail (each, base)
        due = smaller(due, (*each)->ops->service(*each, now));
    return due;
}

static void close_descriptors(const struct link *base)
{
    if (base->data_fd >= 0)
        close(base->data_fd);
    if (base->service_fd >= 0)
        close(base->service_fd);
}

static void rails_abandon(struct link *base)
{
    close_descriptors(base);
    for_each_rail (each, base)
        (*each)->ops->abandon(*each);
}

static void rails_destroy(struct link *base)
{
    close_descriptors(base);
    for_each_rail (each, base)
        (*each)->ops->destroy(*each);
    free(rails_of(base));
}

/* Makes `*all` readable whenever `descriptor` is. */
static bool gather(int *all, int descriptor)
{
    struct epoll_event readable = {.events = EPOLLIN};

    if (descriptor < 0)
        return true;
    if (*all < 0)
        *all = epoll_create1(EPOLL_CLOEXEC);
    return *all >= 0 && epoll_ctl(*all, EPOLL_CTL_ADD, descriptor, &readable) == 0;
}

static void add_rail(struct rails *rails, struct link *link)
{
    struct link *base = &rails->base;

    base->inline_max = (uint32_t)smaller(base->inline_max, link->inline_max);
    base->write_max = (uint32_t)smaller(base->write_max, link->write_max);
    base->channels_max = (uint32_t)smaller(base->channels_max, link->channels_max);
    base->paths_max = (uint32_t)smaller(base->paths_max, link->paths_max);
    base->registrar.region_max = smaller(base->registrar.region_max, link->registrar.region_max);
    base->gpu_access &= link->gpu_access;
    link->rail_index = base->rail_count;
    base->rails[base->rail_count] = link->rails[0];
    rails->links[base->rail_count++] = link;
}

/* What is done to a channel needs nothing from here: its own link knows it. */
static struct link_ops joined_ops(const struct link_ops *own)
{
    struct link_ops ops = *own;

    ops.open = rails_open;
    ops.shed = NULL;
    ops.flush = own->flush ? rails_flush : NULL;
    ops.copy = own->copy ? rails_copy : NULL;
    ops.poll = rails_poll;
    ops.poll_due = own->poll_due ? rails_poll_due : NULL;
    ops.arm = rails_arm;
    ops.service = rails_service;
    ops.abandon = rails_abandon;
    ops.destroy = rails_destroy;
    return ops;
}

plait_status rails_join(struct link **links, uint32_t count, uint32_t nearest, size_t bound,
                        struct link **out)
{
    const struct link *first = links[nearest];

    if (count == 1) {
        *out = links[0];
        return PLAIT_OK;
    }

    struct rails *rails = malloc(sizeof *rails);

    if (!rails) {
        while (count--)
            links[count]->ops->destroy(links[count]);
        return fail_out_of_memory();
    }

    struct link *base = &rails->base;
    bool gathered = true;

    *rails = (struct rails){.base = *first, .ops = joined_ops(first->ops)};
    base->ops = &rails->ops;
    base->rail_count = 0;
    base->nearest_rail = nearest;
    base->data_fd = base->service_fd = -1;
    base->registrar = (struct registrar){.enrol = first->registrar.enrol ? enrol : NULL,
                                         .withdraw = first->registrar.enrol ? withdraw : NULL,
                                         .numa_node = first->registrar.numa_node,
                                         .region_max = first->registrar.region_max,
                                         .bound = bound};
    snprintf(base->name, sizeof base->name, "%.64s and %u more", first->name, count - 1);

    for (uint32_t rail = 0; rail < count; rail++) {
        add_rail(rails, links[rail]);
        gathered = gathered && gather(&base->data_fd, links[rail]->data_fd) &&
                   gather(&base->service_fd, links[rail]->service_fd);
    }
    if (!gathered) {
        plait_status status = fail_errno("watch several RDMA devices");

        rails_destroy(base);
        return status;
    }
    *out = base;
    return PLAIT_OK;
}
