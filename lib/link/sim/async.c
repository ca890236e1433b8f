#include "lib/link/sim/async.h"

#include "lib/link/sim/completions.h"
#include "lib/link/sim/qp.h"

#include <errno.h>
#include <stdlib.h>

struct queued_event {
    struct list in_context;
    struct list in_source;
    struct sim_async_source *source;
    struct ibv_async_event verbs;
};

void sim_async_raise(struct ibv_context *context, struct sim_async_source *source,
                     struct ibv_async_event event)
{
    struct sim_host *host = sim_device_of(context)->host;
    struct queued_event *queued = malloc(sizeof(*queued));

    if (!queued) {
        sim_out_of_memory(host->sim);
        return;
    }

    queued->source = source;
    queued->verbs = event;
    list_append(&sim_context_of(context)->events, &queued->in_context);
    list_append(&source->unread, &queued->in_source);
    host->statistics.async_events++;
    sim_host_wake(host);
}

static void drop(struct queued_event *queued)
{
    list_remove(&queued->in_context);
    list_remove(&queued->in_source);
    free(queued);
}

void sim_async_forget(struct sim_async_source *source)
{
    list_for_each (node, &source->unread)
        drop(container_of(node, struct queued_event, in_source));
}

int sim_get_async_event(struct ibv_context *context, struct ibv_async_event *out)
{
    struct list *events = &sim_context_of(context)->events;

    if (sim_device_of(context)->is_dead && !sim_context_of(context)->knows_of_death) {
        sim_context_of(context)->knows_of_death = true;
        *out = (struct ibv_async_event){.event_type = IBV_EVENT_DEVICE_FATAL};
        return 0;
    }

    if (list_is_empty(events)) {
        errno = EAGAIN;
        return -1;
    }

    struct queued_event *queued = container_of(events->next, struct queued_event, in_context);

    *out = queued->verbs;
    queued->source->unacknowledged++;
    drop(queued);
    return 0;
}

static void acknowledge(struct sim_host *host, struct sim_async_source *source)
{
    if (source->unacknowledged == 0)
        sim_violate(host, "acknowledged an async event twice");
    else
        source->unacknowledged--;
}

void sim_ack_async_event(struct ibv_async_event *event)
{
    if (event->event_type == IBV_EVENT_CQ_ERR) {
        struct sim_cq *cq = sim_cq_of(event->element.cq);

        acknowledge(cq->object.host, &cq->async);
    } else if (event->event_type != IBV_EVENT_DEVICE_FATAL) {
        struct sim_qp *qp = sim_qp_of(event->element.qp);

        acknowledge(qp->object.host, &qp->async);
    }
}
