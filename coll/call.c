#include "coll/call.h"

#include "lib/base/settings.h"
#include "lib/reduce/reduce.h"

#include <inttypes.h>
#include <stdio.h>

#define REDUCE_SCATTER CALL_REDUCE_SCATTER, .sends_parts = true, .combines = true
#define ALLGATHER CALL_ALLGATHER, .receives_parts = true
#define GATHER CALL_GATHER, .only_root_receives = true, .receives_parts = true
#define SCATTER CALL_SCATTER, .only_root_sends = true, .sends_parts = true
#define ALLTOALL CALL_ALLTOALL, .sends_parts = true, .receives_parts = true

const struct shape shapes[CALLS] = {
    [CALL_MESSAGE] = {"send", .family = CALL_MESSAGE},
    [CALL_BARRIER] = {"barrier", CALL_ALLREDUCE, .combines = true}, /* An all-reduce of nothing. */
    [CALL_ALLREDUCE] = {"allreduce", CALL_ALLREDUCE, .combines = true},
    [CALL_ALLREDUCE_MANY] = {"allreduce_many", CALL_ALLREDUCE, .combines = true},
    [CALL_REDUCE] = {"reduce", CALL_REDUCE, .only_root_receives = true, .combines = true},
    [CALL_BROADCAST] = {"broadcast", CALL_BROADCAST, .only_root_sends = true},
    [CALL_REDUCE_SCATTER] = {"reduce_scatter", REDUCE_SCATTER},
    [CALL_REDUCE_SCATTERV] = {"reduce_scatterv", REDUCE_SCATTER, .counts = COUNTS_SHARED},
    [CALL_ALLGATHER] = {"allgather", ALLGATHER},
    [CALL_ALLGATHERV] = {"allgatherv", ALLGATHER, .counts = COUNTS_SHARED},
    [CALL_GATHER] = {"gather", GATHER},
    [CALL_GATHERV] = {"gatherv", GATHER, .counts = COUNTS_PRIVATE},
    [CALL_SCATTER] = {"scatter", SCATTER},
    [CALL_SCATTERV] = {"scatterv", SCATTER, .counts = COUNTS_PRIVATE},
    [CALL_ALLTOALL] = {"alltoall", ALLTOALL},
    [CALL_ALLTOALLV] = {"alltoallv", ALLTOALL, .counts = COUNTS_PRIVATE},
};

static int print_count(char *text, enum counts counts, uint64_t count)
{
    if (counts == COUNTS_SHARED)
        return sprintf(text, "count %" PRIu64 " in all, divided as #%06" PRIx64 ", ",
                       count % (UINT64_C(1) << SIGNATURE_SUM_BITS), count >> SIGNATURE_SUM_BITS);
    if (counts == COUNTS_EVEN)
        return sprintf(text, "count %" PRIu64 ", ", count);
    return count == SIGNATURE_NO_COUNT ? 0 : sprintf(text, "count %" PRIu64 " for this pair, ", count);
}

const char *call_describe(const struct signature *signature, char text[CALL_TEXT_MAX])
{
    unsigned algorithm = signature->algorithm & ~SIGNATURE_REPRODUCIBLE;

    if (!signature->call || signature->call >= CALLS) {
        sprintf(text, "an unknown call");
        return text;
    }

    const struct shape *shape = &shapes[signature->call];
    char *end = text + sprintf(text, "%s(", shape->name);

    if (signature->call != CALL_BARRIER) {
        end += print_count(end, shape->counts, signature->count);
        end += sprintf(end, "%s", type_name(signature->type));
        if (shape->combines)
            end += sprintf(end, ", %s", op_name(signature->op));
    }
    if (call_has_root(signature->call))
        end += sprintf(end, ", root %" PRIu32, signature->root);

    end += sprintf(end, ")");
    if (algorithm != ALGO_AUTO && algorithm < ALGORITHMS)
        sprintf(end, " by %s%s", algorithm_name(algorithm),
                signature->algorithm & SIGNATURE_REPRODUCIBLE ? ", reproducibly" : "");
    return text;
}

const char *call_name(const struct signature *signature)
{
    return signature->call && signature->call < CALLS ? shapes[signature->call].name : "unknown";
}

const char *message_describe(const struct signature *signature, bool is_send, int peer, int tag,
                             char text[CALL_TEXT_MAX])
{
    char *end = text + sprintf(text, "%s(count %" PRIu64 ", %s, %s ", is_send ? "send" : "recv",
                               signature->count, type_name(signature->type), is_send ? "to" : "from");

    end += peer < 0 ? sprintf(end, "any rank") : sprintf(end, "rank %d", peer);
    if (tag < 0)
        sprintf(end, ", any tag)");
    else
        sprintf(end, ", tag %d)", tag);
    return text;
}
