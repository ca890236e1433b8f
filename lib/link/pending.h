/* For links that put off a channel's events until the next `poll`. */
#ifndef PLAIT_LINK_PENDING_H
#define PLAIT_LINK_PENDING_H

#include "lib/link/link.h"

/* Returns whether there was any. What handlers add meanwhile waits for the next poll, so that this one ends.
 */
static inline bool pending_attend(struct list *pending, void (*attend)(struct list *node))
{
    struct list batch;

    if (list_is_empty(pending))
        return false;

    list_init(&batch);
    list_append_all(&batch, pending);
    while (!list_is_empty(&batch))
        attend(list_pop(&batch));
    return true;
}

/* The count is cleared first, because the handler may post. */
static inline void pending_report_sent(const struct channel *channel, uint32_t *unreported)
{
    uint32_t count = *unreported;

    *unreported = 0;
    if (count)
        channel->link->events->sent(channel->owner, count);
}

#endif
