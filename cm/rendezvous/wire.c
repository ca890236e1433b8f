#include "cm/rendezvous/wire.h"

#include "lib/base/numbers.h"
#include "lib/link/verbs/ports.h"

#include <stdio.h>
#include <string.h>

void hello_fill(const struct rendezvous_offer *offer, uint64_t caller, struct hello *out)
{
    const struct settings *settings = offer->settings;

    *out = (struct hello){
        .greeting = {.magic = RENDEZVOUS_MAGIC,
                     .version = WIRE_VERSION,
                     .length = sizeof *out,
                     .caller = caller,
                     .rank = (uint32_t)settings->rank},
        .name = offer->name,
        .patience = (uint64_t)settings->timeout,
        .size = (uint32_t)settings->size,
        .transport = (uint8_t)settings->transport,
        .connect = (uint8_t)settings->connect,
        .algorithm = (uint8_t)settings->algo,
        .reproducible = (uint8_t)settings->reproducible,
        .problem = (uint8_t)offer->problem,
        .problem_only_between_hosts = offer->problem_only_between_hosts,
    };

    text_sanitise(out->name.host, sizeof out->name.host);
    snprintf(out->greeting.host, sizeof out->greeting.host, "%s", out->name.host);
    snprintf(out->greeting.token, sizeof out->greeting.token, "%s", settings->token);
    if (offer->problem != PLAIT_OK && offer->problem_text)
        snprintf(out->problem_text, sizeof out->problem_text, "%s", offer->problem_text);
}

bool hello_may_follow(const struct greeting *greeting, size_t received)
{
    const uint64_t magic = RENDEZVOUS_MAGIC;

    if (memcmp(&greeting->magic, &magic, smaller(received, sizeof magic)) != 0)
        return false;
    if (received < offsetof(struct greeting, ticket))
        return true;
    if (greeting->version == WIRE_VERSION && greeting->length != sizeof(struct hello))
        return false;
    return greeting->length >= larger(sizeof *greeting, received) && greeting->length <= HELLO_MAX;
}

bool hello_is_whole(const struct greeting *greeting, size_t received)
{
    return received >= sizeof *greeting && received == greeting->length;
}

bool hello_check(struct hello *hello)
{
    struct greeting *greeting = &hello->greeting;

    text_sanitise(greeting->host, sizeof greeting->host);
    if (greeting->rank == 0 || greeting->rank >= RANKS_MAX)
        return false;
    if (greeting->version != WIRE_VERSION)
        return true;

    text_sanitise(hello->name.host, sizeof hello->name.host);
    text_sanitise(hello->problem_text, sizeof hello->problem_text);
    return greeting->rank < hello->size && hello->size <= RANKS_MAX && hello->transport <= TRANSPORT_TCP &&
           hello->connect <= CONNECT_DIRECT && hello->algorithm < ALGORITHMS &&
           hello->name.fabric <= FABRIC_INFINIBAND && hello->problem <= PLAIT_ERROR_FORKED;
}

bool reply_check(const struct reply *reply, uint32_t job_size)
{
    if (reply->magic != RENDEZVOUS_MAGIC || reply->kind < REPLY_WAIT || reply->kind > REPLY_OTHER_RUN)
        return false;
    if (reply->kind == REPLY_NAMES)
        return reply->length == job_size * sizeof(struct process_name);
    if (reply->kind == REPLY_REFUSED)
        return reply->length < ERROR_TEXT_MAX && reply->status != PLAIT_OK &&
               reply->status <= PLAIT_ERROR_FORKED;
    return reply->length == 0;
}

uint64_t silence_limit(const struct settings *settings)
{
    return larger((uint64_t)settings->peer_timeout, 3 * HEARTBEAT);
}
