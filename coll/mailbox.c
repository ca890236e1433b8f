#include "coll/mailbox.h"

#include "coll/collective.h"
#include "coll/tracing.h"
#include "lib/base/error.h"
#include "qp/stash.h"

#include <inttypes.h>

/* Below MESSAGE_ANNOUNCED a message's number has its tag, then its place in its sender's order. The
 * signature's root is the sender's rank. */
enum {
    TAG_SHIFT = 32
};

static int tag_of(const struct stashed *message)
{
    return (int)((message->header.message & ~MESSAGE_ANNOUNCED) >> TAG_SHIFT);
}

static int sender_of(const struct stashed *message)
{
    return (int)message->header.signature.root;
}

static struct letter *letter_in(const struct list *node)
{
    return container_of(node, struct letter, request.node);
}

static struct stashed *message_in(const struct list *node)
{
    return container_of(node, struct stashed, node);
}

static struct letter *end_transfer(struct transfer *transfer)
{
    struct letter *letter = container_of(transfer, struct letter, transfer);
    struct signature ours = {.call = CALL_MESSAGE, .count = letter->count, .type = (uint8_t)letter->type};

    if (transfer->outcome != OUTCOME_DONE)
        team_break_for(letter->request.team, transfer, &ours);
    return letter;
}

static plait_status status_of(const struct letter *letter)
{
    return letter->transfer.outcome == OUTCOME_DONE ? PLAIT_OK : letter->request.team->status;
}

static void finish_send(struct transfer *transfer)
{
    struct letter *letter = end_transfer(transfer);

    request_finish(&letter->request, status_of(letter));
}

void mailbox_send(struct team *team, struct letter *letter)
{
    request_begin(&letter->request, team, &team->sends);
    if (team->is_traced)
        tracing_begin(&letter->request, TRACE_SEND);

    struct stream *stream = team->status == PLAIT_OK ? team_stream(team, letter->peer) : NULL;

    if (!stream) {
        request_finish(&letter->request, team->status);
        return;
    }

    letter->transfer = (struct transfer){
        .stream = stream,
        .message = MESSAGE_ANNOUNCED | (uint64_t)letter->tag << TAG_SHIFT |
                   team->members[letter->peer].messages_sent++,
        .signature = {.call = CALL_MESSAGE,
                      .count = letter->count,
                      .type = (uint8_t)letter->type,
                      .root = (uint32_t)team->rank},
        .data = letter->buffer,
        .length = letter->count * type_size(letter->type),
        .gpu = letter->count ? letter->gpu : NULL,
        .must_ask = team->context.allows_gpu && letter->count,
        .done = finish_send,
    };
    if (transfer_send(&letter->transfer))
        request_finish(&letter->request, PLAIT_OK);
}

static void finish_receive(struct transfer *transfer)
{
    struct letter *last = end_transfer(transfer);
    struct team *team = last->request.team;
    int sender = last->peer;

    last->arrived = true;
    list_for_each (node, &team->matched) {
        struct letter *letter = letter_in(node);

        if (letter->peer != sender)
            continue;
        if (!letter->arrived)
            return;
        request_finish(&letter->request, status_of(letter));
    }
}

static bool selects(const struct letter *letter, const struct stashed *message)
{
    return (letter->peer == PLAIT_ANY_SOURCE || letter->peer == sender_of(message)) &&
           (letter->tag == PLAIT_ANY_TAG || letter->tag == tag_of(message));
}

/* Returns false if the message does not fit. The receive then fails, and the message stays for another. */
static bool match(struct team *team, struct letter *letter, struct stashed *message)
{
    const struct signature *signature = &message->header.signature;

    letter->peer = sender_of(message);
    letter->tag = tag_of(message);
    letter->transfer = (struct transfer){.message = message->header.message,
                                         .signature = *signature,
                                         .data = letter->buffer,
                                         .length = signature->count * type_size(letter->type),
                                         .gpu = signature->count ? letter->gpu : NULL,
                                         .done = finish_receive};
    if (letter->envelope)
        *letter->envelope = (plait_envelope){letter->peer, letter->tag, signature->count};

    if (signature->type != letter->type || signature->count > letter->count) {
        request_finish(&letter->request, PLAIT_ERROR_ARGUMENT);
        return false;
    }

    /* Failing here breaks the team, which ends this receive with the others. */
    letter->transfer.stream = team_stream(team, letter->peer);
    if (letter->transfer.stream) {
        letter->arrived = false;
        list_move_last(&team->matched, &letter->request.node);
        transfer_receive(&letter->transfer);
    }
    return true;
}

void mailbox_receive(struct team *team, struct letter *letter)
{
    request_begin(&letter->request, team, &team->receives);
    if (team->is_traced)
        tracing_begin(&letter->request, TRACE_RECEIVE);
    if (team->status != PLAIT_OK) {
        request_finish(&letter->request, team->status);
        return;
    }

    list_for_each (node, &team->unmatched) {
        if (selects(letter, message_in(node))) {
            match(team, letter, message_in(node));
            return;
        }
    }
}

static void offer(struct team *team, struct stashed *message)
{
    team->members[sender_of(message)].messages_heard++;
    list_move_last(&team->unmatched, &message->node);

    list_for_each (node, &team->receives) {
        if (selects(letter_in(node), message) && match(team, letter_in(node), message))
            return;
    }
}

static struct stashed *next_in_order(const struct team *team, int sender)
{
    list_for_each (node, &team->early) {
        struct stashed *message = message_in(node);

        if (sender_of(message) == sender &&
            (uint32_t)message->header.message == team->members[sender].messages_heard)
            return message;
    }
    return NULL;
}

void mailbox_hear(struct context *context, struct stashed *message)
{
    struct team *team = container_of(context, struct team, context);
    int sender = sender_of(message);

    if (sender < 0 || sender >= team->size || team_name(team, sender)->id != message->peer->name.id) {
        peer_reject_packet(message->peer, "a message under another rank's number");
        return;
    }

    list_append(&team->early, &message->node);
    while ((message = next_in_order(team, sender)))
        offer(team, message);
}

plait_status mailbox_report_misfit(const struct letter *letter)
{
    const struct signature *sent = &letter->transfer.signature;

    return fail(PLAIT_ERROR_ARGUMENT,
                "The message from rank %d with tag %d has %" PRIu64
                " elements of %s, but the receive takes at "
                "most %zu of %s. The message is still there for another receive.",
                letter->peer, letter->tag, sent->count, type_name(sent->type), letter->count,
                type_name(letter->type));
}
