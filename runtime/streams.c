/* The public listen, connect and accept. */
#include "cm/interface.h"
#include "lib/base/random.h"
#include "runtime/calls.h"
#include "runtime/gpu.h"
#include "runtime/loopback.h"

#include <string.h>

enum {
    ADDRESS_MAGIC = 0x74616c70
};

static plait_status acquire(const plait_config *config, struct settings *settings, struct runtime **out)
{
    plait_status status = process_is_forked ? fail_forked() : config_read(config, settings);

    if (status == PLAIT_OK)
        status = process_acquire(settings, out);
    if (status != PLAIT_OK || (*out)->rdma_status == PLAIT_OK)
        return status;

    /* With no job to show that every peer is local, a port that cannot be used is an error. */
    status = fail((*out)->rdma_status, "%s", (*out)->rdma_problem);
    process_release(*out);
    return status;
}

plait_status plait_listen(const plait_config *config, plait_address *address, plait_listener **out)
{
    struct listener_address contents = {.magic = ADDRESS_MAGIC, .version = WIRE_VERSION};
    struct in6_addr ip;

    if (!address || !out)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_listen needs places for the address and the listener, not NULL.");

    plait_listener *listener = calloc(1, sizeof *listener);
    plait_status status =
        listener ? acquire(config, &listener->settings, &listener->runtime) : fail_out_of_memory();

    if (status != PLAIT_OK)
        goto free_listener;
    status = interface_choose(listener->settings.interface, &ip);
    if (status != PLAIT_OK)
        goto release_runtime;

    struct runtime *runtime = listener->runtime;

    runtime_enter(runtime);
    listener->id = random_next(&runtime->random);
    list_init(&listener->backlog);
    list_append(&runtime->listeners, &listener->node);
    runtime_leave(runtime);

    contents.listener_id = listener->id;
    contents.allows_gpu = !!gpu_access_of(runtime);
    contents.name = runtime->engine.environment.control.self;
    contents.name.ip = ip;
    memset(address, 0, sizeof *address);
    memcpy(address, &contents, sizeof contents);
    *out = listener;
    return PLAIT_OK;

release_runtime:
    process_release(listener->runtime);
free_listener:
    free(listener);
    return status;
}

plait_status stream_connect(const plait_config *config, const plait_address *address, bool may_use_gpu,
                            plait_stream **out)
{
    struct listener_address contents;
    struct settings settings;
    struct runtime *runtime;

    if (!address || !out)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_connect needs an address and a place for the stream, not NULL.");

    memcpy(&contents, address, sizeof contents);
    contents.name.host[sizeof contents.name.host - 1] = '\0';
    if (contents.magic != ADDRESS_MAGIC)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_connect was given bytes that are no address from plait_listen.");
    if (contents.version != WIRE_VERSION)
        return fail(PLAIT_ERROR_MISMATCH,
                    "The listener speaks version %u of Plait's protocol, and this process %d.",
                    contents.version, WIRE_VERSION);

    plait_status status = acquire(config, &settings, &runtime);

    if (status != PLAIT_OK)
        return status;

    contents.allows_gpu = may_use_gpu && (contents.allows_gpu || gpu_access_of(runtime));
    runtime_enter(runtime);
    status = dial_call(runtime, &settings, &contents, out);
    runtime_leave(runtime);

    if (status != PLAIT_OK)
        process_release(runtime);
    return status;
}

plait_status plait_connect(const plait_config *config, const plait_address *address, plait_stream **out)
{
    return stream_connect(config, address, true, out);
}

static bool has_call(void *listener)
{
    return ((plait_listener *)listener)->backlog_length;
}

static plait_status accept_call(plait_listener *listener, bool waits, plait_stream **out, const char *call)
{
    plait_status status = check_handle(listener, call);

    if (status != PLAIT_OK)
        return status;
    if (!out)
        return fail(PLAIT_ERROR_ARGUMENT, "%s needs a place for the stream, not NULL.", call);

    struct runtime *runtime = listener->runtime;
    uint64_t timeout = (uint64_t)listener->settings.timeout;
    plait_stream *stream = NULL;

    runtime_enter(runtime);
    if (waits)
        driver_wait_until(runtime->driver, has_call, listener, monotonic_now() + timeout);
    else if (runtime->driver->contenders)
        driver_make_way(runtime->driver);
    if (has_call(listener)) {
        stream = container_of(list_pop(&listener->backlog), plait_stream, node);
        listener->backlog_length--;
    }
    runtime_leave(runtime);

    if (!stream && waits)
        return fail(PLAIT_ERROR_TIMEOUT, "Nobody connected to the listener in %g s (PLAIT_TIMEOUT).",
                    to_seconds(timeout));
    if (stream)
        process_hold(runtime);
    *out = stream;
    return PLAIT_OK;
}

plait_status plait_accept(plait_listener *listener, plait_stream **out)
{
    return accept_call(listener, true, out, __func__);
}

plait_status plait_try_accept(plait_listener *listener, plait_stream **out)
{
    return accept_call(listener, false, out, __func__);
}

plait_status plait_listener_close(plait_listener *listener)
{
    plait_status status = check_handle(listener, __func__);

    if (status != PLAIT_OK)
        return status;

    struct runtime *runtime = listener->runtime;

    runtime_enter(runtime);
    list_remove(&listener->node);
    list_for_each (node, &listener->backlog) {
        plait_stream *stream = container_of(node, plait_stream, node);

        dial_hang_up(stream);
        group_close(&stream->group);
        free(stream);
    }
    runtime_leave(runtime);

    free(listener);
    process_release(runtime);
    return PLAIT_OK;
}

plait_status plait_stream_send(plait_stream *stream, const void *buffer, size_t bytes, int tag,
                               plait_request **request)
{
    plait_status status = check_handle(stream, __func__);

    if (status != PLAIT_OK)
        return status;
    if (stream->peer_closed)
        return dial_report_closed(stream);
    return plait_send(&stream->group, buffer, bytes, PLAIT_U8, !stream->group.team.rank, tag, request);
}

plait_status plait_stream_recv(plait_stream *stream, void *buffer, size_t bytes, int tag,
                               plait_envelope *envelope, plait_request **request)
{
    plait_status status = check_handle(stream, __func__);

    return status == PLAIT_OK ? plait_recv(&stream->group, buffer, bytes, PLAIT_U8, !stream->group.team.rank,
                                           tag, envelope, request)
                              : status;
}

static struct letter letter_for(const plait_stream *stream, const plait_gpu_memory *memory, void *buffer,
                                size_t bytes, int tag)
{
    return (struct letter){.buffer = buffer,
                           .gpu = memory ? &memory->region : NULL,
                           .count = bytes,
                           .type = PLAIT_U8,
                           .peer = !stream->group.team.rank,
                           .tag = tag};
}

plait_status plait_stream_send_gpu(plait_stream *stream, const plait_gpu_memory *memory, const void *buffer,
                                   size_t bytes, int tag, plait_request **request)
{
    plait_status status = check_handle(stream, __func__);

    if (status != PLAIT_OK)
        return status;
    if (stream->peer_closed)
        return dial_report_closed(stream);

    struct letter letter = letter_for(stream, memory, (void *)buffer, bytes, tag);

    return message_post(&stream->group, &letter, true, __func__, request);
}

plait_status plait_stream_recv_gpu(plait_stream *stream, const plait_gpu_memory *memory, void *buffer,
                                   size_t bytes, int tag, plait_envelope *envelope, plait_request **request)
{
    plait_status status = check_handle(stream, __func__);

    if (status != PLAIT_OK)
        return status;

    struct letter letter = letter_for(stream, memory, buffer, bytes, tag);

    letter.envelope = envelope;
    return message_post(&stream->group, &letter, false, __func__, request);
}

plait_status plait_stream_order_writes(plait_stream *stream)
{
    plait_status status = check_handle(stream, __func__);

    if (status != PLAIT_OK)
        return status;

    runtime_enter(stream->group.runtime);
    stream->group.team.context.copies_in_order = true;
    runtime_leave(stream->group.runtime);
    return PLAIT_OK;
}

plait_status plait_stream_abort(plait_stream *stream)
{
    plait_status status = check_handle(stream, __func__);

    if (status != PLAIT_OK)
        return status;

    /* Another thread may close the stream as soon as its call has failed. */
    struct runtime *runtime = stream->group.runtime;
    struct team *team = &stream->group.team;

    runtime_enter(runtime);
    team_break(team, fail(PLAIT_ERROR_ABORTED, "The process on %s has aborted the stream.",
                          team_name(team, team->rank)->host));
    loopback_hang_up(stream);
    stream->answered = true;
    runtime_leave(runtime);
    return PLAIT_OK;
}

plait_status plait_stream_close(plait_stream *stream)
{
    plait_status status = check_handle(stream, __func__);

    if (status != PLAIT_OK)
        return status;

    struct runtime *runtime = stream->group.runtime;

    /* This only refuses it. */
    if (stream->group.requests)
        return group_dispose(&stream->group, __func__);

    runtime_enter(runtime);
    /* What was sent is of use only if the listener knows of the stream. The peer timeout bounds this. */
    driver_wait(runtime->driver, &stream->answered);
    /* Under one hold of the lock, or word of the other end's close would put it back on the watch. */
    dial_hang_up(stream);
    group_close(&stream->group);
    runtime_leave(runtime);

    free(stream);
    process_release(runtime);
    return PLAIT_OK;
}
