#include "cm/rendezvous/agreement.h"

#include "lib/link/verbs/ports.h"

#include <stdarg.h>
#include <stdio.h>

bool verdict_refuse(struct refusal *refusal, plait_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(refusal->text, sizeof refusal->text, format, arguments);
    va_end(arguments);

    refusal->status = status;
    return false;
}

static bool refuse_setting(struct refusal *refusal, const char *setting, const struct hello *one,
                           const char *value, const struct hello *other, const char *other_value)
{
    return verdict_refuse(
        refusal, PLAIT_ERROR_MISMATCH,
        "The job cannot start: rank %u on %s has %s=%s, but rank %u on %s has %s=%s. Give every rank "
        "the same value.",
        one->greeting.rank, one->greeting.host, setting, value, other->greeting.rank, other->greeting.host,
        setting, other_value);
}

static bool check_version(const struct hello *root, const struct greeting *greeting, struct refusal *refusal)
{
    if (greeting->version == WIRE_VERSION)
        return true;

    return verdict_refuse(
        refusal, PLAIT_ERROR_MISMATCH,
        "The job cannot start: rank %u on %s has wire version %u, but rank 0 on %s has wire version "
        "%d. Install the same release of Plait on every host.",
        greeting->rank, greeting->host, greeting->version, root->greeting.host, WIRE_VERSION);
}

static bool check_size(const struct hello *root, const struct hello *hello, struct refusal *refusal)
{
    char size[16];
    char root_size[16];

    if (hello->size == root->size)
        return true;

    snprintf(size, sizeof size, "%u", hello->size);
    snprintf(root_size, sizeof root_size, "%u", root->size);
    return refuse_setting(refusal, "PLAIT_SIZE", hello, size, root, root_size);
}

static bool check_settings(struct agreement *agreement, const struct hello *hello, struct refusal *refusal)
{
    const struct hello *root = &agreement->root;
    struct hello *chooser = &agreement->chooser;

    if (hello->transport != root->transport)
        return refuse_setting(refusal, "PLAIT_TRANSPORT", hello, transport_name(hello->transport), root,
                              transport_name(root->transport));
    if (hello->algorithm != root->algorithm)
        return refuse_setting(refusal, "PLAIT_ALGO", hello, algorithm_name(hello->algorithm), root,
                              algorithm_name(root->algorithm));
    if (!hello->reproducible != !root->reproducible)
        return refuse_setting(refusal, "PLAIT_REPRODUCIBLE", hello, hello->reproducible ? "1" : "0", root,
                              root->reproducible ? "1" : "0");

    /* auto goes with either method. */
    if (hello->connect == CONNECT_AUTO)
        return true;
    if (chooser->connect == CONNECT_AUTO)
        *chooser = *hello;
    if (hello->connect != chooser->connect)
        return refuse_setting(refusal, "PLAIT_CONNECT", hello, connect_method_name(hello->connect), chooser,
                              connect_method_name(chooser->connect));
    return true;
}

static bool refuse_problem(struct refusal *refusal, const struct hello *hello)
{
    return verdict_refuse(refusal, PLAIT_ERROR_PEER, "The job cannot start, because rank %u on %s failed: %s",
                          hello->greeting.rank, hello->greeting.host, hello->problem_text);
}

static bool check_problems(struct agreement *agreement, const struct hello *hello, struct refusal *refusal)
{
    if (hello->problem != PLAIT_OK && !hello->problem_only_between_hosts)
        return refuse_problem(refusal, hello);

    if (hello->problem != PLAIT_OK && agreement->confined.problem == PLAIT_OK)
        agreement->confined = *hello;
    if (agreement->confined.problem != PLAIT_OK && agreement->several_hosts)
        return refuse_problem(refusal, &agreement->confined);
    return true;
}

static bool check_reach(const struct hello *root, const struct hello *hello, struct refusal *refusal)
{
    if (root->transport == TRANSPORT_SHM && hello->name.host_id != root->name.host_id)
        return verdict_refuse(
            refusal, PLAIT_ERROR_MISMATCH,
            "The job cannot start: PLAIT_TRANSPORT=shm needs all ranks on one host, but rank %u on %s "
            "cannot share memory with rank 0 on %s. Use PLAIT_TRANSPORT=auto, or check PLAIT_HOST.",
            hello->greeting.rank, hello->greeting.host, root->greeting.host);

    if (transport_needs_rdma(root->transport) && hello->name.fabric != root->name.fabric)
        return verdict_refuse(
            refusal, PLAIT_ERROR_MISMATCH,
            "The job cannot start: PLAIT_TRANSPORT=%s needs one kind of fabric, but rank %u on %s has "
            "%s and rank 0 on %s has %s. Choose alike devices with PLAIT_DEVICES, or use "
            "PLAIT_TRANSPORT=auto.",
            transport_name(root->transport), hello->greeting.rank, hello->greeting.host,
            fabric_name(hello->name.fabric), root->greeting.host, fabric_name(root->name.fabric));
    return true;
}

bool agreement_start(struct agreement *agreement, const struct hello *root, struct refusal *refusal)
{
    *agreement = (struct agreement){.root = *root};
    return agreement_join(agreement, root, refusal);
}

bool agreement_join(struct agreement *agreement, const struct hello *hello, struct refusal *refusal)
{
    const struct hello *root = &agreement->root;

    if (!check_version(root, &hello->greeting, refusal))
        return false;

    agreement->several_hosts |= hello->name.host_id != root->name.host_id;

    /* Problems come before reach: a rank that failed to open its device has no fabric either. */
    return check_size(root, hello, refusal) && check_settings(agreement, hello, refusal) &&
           check_problems(agreement, hello, refusal) && check_reach(root, hello, refusal);
}
