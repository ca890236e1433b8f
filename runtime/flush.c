/* The public flush of GPU memory. */
#include "runtime/dial.h"
#include "runtime/gpu.h"

static void finish(struct link_flush *reads)
{
    struct request *request = &container_of(reads, struct flush, reads)->request;

    request->team->league->engine->carriers[LINK_VERBS].flushes--;
    request_finish(request, PLAIT_OK);
}

static void begin(struct flush *flush, struct team *team, const struct region *region, const void *address)
{
    struct engine *engine = team->league->engine;
    struct carrier *verbs = &engine->carriers[LINK_VERBS];

    /* It is on none of the team's queues, since neither a break nor a timeout can take it from the link. */
    list_init(&flush->request.node);
    request_begin(&flush->request, team, &flush->request.node);
    flush->reads.done = finish;
    verbs->flushes++;
    engine_wake_by(engine, engine->next_sweep);
    if (!verbs->link->ops->flush(verbs->link, &flush->reads, region, address))
        finish(&flush->reads);
}

plait_status plait_stream_flush(plait_stream *stream, const plait_gpu_memory *memory, const void *buffer,
                                plait_request **request)
{
    plait_status status = check_handle(stream, __func__);

    if (status == PLAIT_OK)
        status = check_handle(memory, __func__);
    if (status == PLAIT_OK)
        status = gpu_check_inside(&memory->region, buffer, 1, __func__);
    if (status != PLAIT_OK)
        return status;

    plait_request local;
    plait_request *entered = request_enter(&stream->group, &local, request);

    if (!entered)
        return break_for_memory(&stream->group);

    begin(&entered->flush, &stream->group.team, &memory->region, buffer);
    return request_leave(entered, request);
}
