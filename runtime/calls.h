/* What the public calls share: the checks of their arguments, and the life of a request. */
#ifndef PLAIT_RUNTIME_CALLS_H
#define PLAIT_RUNTIME_CALLS_H

#include "coll/collective.h"
#include "coll/mailbox.h"
#include "runtime/driver.h"
#include "runtime/process.h"

struct flush {
    struct request request;
    struct link_flush reads;
};

/* A blocking call keeps it on its stack. */
struct plait_request {
    union {
        struct request request;
        struct collective collective;
        struct letter letter;
        struct flush flush;
    };
    plait_group *group;
};

static inline plait_status check_handle(const void *handle, const char *call)
{
    if (process_is_forked)
        return fail_forked();
    return handle ? PLAIT_OK : fail(PLAIT_ERROR_ARGUMENT, "%s was given NULL in place of a handle.", call);
}

static inline plait_status check_rank(const struct team *team, int rank, const char *call, const char *role)
{
    if (rank >= 0 && rank < team->size)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT, "%s cannot take the %s %d. Allowed in this group: 0 to %d.", call, role,
                rank, team->size - 1);
}

static inline plait_status check_type(plait_type type, const char *call)
{
    if (type_size(type))
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT, "%s cannot take the type %d. Allowed: PLAIT_I8 to PLAIT_F64.", call,
                (int)type);
}

/* For `parts` times `count` elements. */
static inline plait_status check_count(size_t count, size_t parts, plait_type type, const char *call)
{
    ptrdiff_t bytes;

    if (!__builtin_mul_overflow(count, parts * type_size(type), &bytes))
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT,
                "%s cannot take the count %zu: that many %s overflow the address space.", call, count,
                type_name(type));
}

static inline plait_status check_pointer(const void *buffer, size_t count, const char *call, const char *role)
{
    if (buffer || !count)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT, "%s was given NULL for %s, which is allowed only with a count of 0.",
                call, role);
}

static inline plait_status check_buffer(const void *buffer, size_t count, plait_type type, const char *call,
                                        const char *role)
{
    plait_status status = check_type(type, call);

    if (status == PLAIT_OK)
        status = check_count(count, 1, type, call);
    return status == PLAIT_OK ? check_pointer(buffer, count, call, role) : status;
}

/* Returns the request for a call, with the lock held: `local` if the call blocks. NULL when out of memory. */
static inline plait_request *request_enter(plait_group *group, plait_request *local, plait_request **handle)
{
    plait_request *request = local;

    runtime_enter(group->runtime);
    if (handle)
        request = recycler_take(&group->runtime->spare_requests, sizeof *request);
    if (request)
        request->group = group;
    else
        runtime_leave(group->runtime);
    return request;
}

/* messages.c: checks a send or receive, and starts it. */
plait_status message_post(plait_group *group, const struct letter *letter, bool is_send, const char *call,
                          plait_request **handle);

/* Undoes request_enter, for a call that is refused. Returns `status`. */
plait_status request_refuse(plait_request *request, plait_request **handle, plait_status status);

/* For a call that cannot start. The others would wait for it in vain, so the group breaks. */
plait_status break_for_memory(plait_group *group);

/* Waits for a request that has been started, or hands it out. It lets go of the lock. */
plait_status request_leave(plait_request *request, plait_request **handle);

#endif
