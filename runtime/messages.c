/* The public sends and receives. */
#include "runtime/calls.h"
#include "runtime/gpu.h"
#include "runtime/loopback.h"

static plait_status check_letter(const plait_group *group, const struct letter *letter, bool is_send,
                                 const char *call)
{
    plait_status status = check_handle(group, call);

    if (status == PLAIT_OK)
        status = check_buffer(letter->buffer, letter->count, letter->type, call, "the buffer");
    if (status == PLAIT_OK && (is_send || letter->peer != PLAIT_ANY_SOURCE))
        status = check_rank(&group->team, letter->peer, call, is_send ? "destination" : "source");
    if (status != PLAIT_OK)
        return status;

    if (letter->peer == group->team.rank || group->team.size == 1)
        return fail(PLAIT_ERROR_ARGUMENT, "%s needs another rank than the caller's own, %d.", call,
                    group->team.rank);
    if (letter->tag < 0 && (is_send || letter->tag != PLAIT_ANY_TAG))
        return fail(PLAIT_ERROR_ARGUMENT, "%s cannot take the tag %d. Allowed: 0 or more%s.", call,
                    letter->tag, is_send ? "" : ", or PLAIT_ANY_TAG");
    return PLAIT_OK;
}

plait_status message_post(plait_group *group, const struct letter *letter, bool is_send, const char *call,
                          plait_request **handle)
{
    plait_status status = check_letter(group, letter, is_send, call);

    if (status != PLAIT_OK)
        return status;

    plait_request local;
    plait_request *request = request_enter(group, &local, handle);

    if (!request)
        return break_for_memory(group);
    if (group->runtime->gpu_span_count && (status = gpu_check_letter(group, letter, call)) != PLAIT_OK)
        return request_refuse(request, handle, status);

    request->letter = *letter;
    if (group->team.is_anonymous && stream_of_group(group)->is_loopback)
        loopback_post(stream_of_group(group), &request->letter, is_send);
    else if (is_send)
        mailbox_send(&group->team, &request->letter);
    else
        mailbox_receive(&group->team, &request->letter);
    return request_leave(request, handle);
}

plait_status plait_send(plait_group *group, const void *buffer, size_t count, plait_type type,
                        int destination, int tag, plait_request **request)
{
    struct letter letter = {
        .buffer = (char *)buffer, .count = count, .type = type, .peer = destination, .tag = tag};

    return message_post(group, &letter, true, __func__, request);
}

plait_status plait_recv(plait_group *group, void *buffer, size_t count, plait_type type, int source, int tag,
                        plait_envelope *envelope, plait_request **request)
{
    struct letter letter = {
        .buffer = buffer, .count = count, .type = type, .peer = source, .tag = tag, .envelope = envelope};

    return message_post(group, &letter, false, __func__, request);
}
