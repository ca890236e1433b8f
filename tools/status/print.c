#include "tools/status/status.h"
#include "tools/text.h"

#include <stdio.h>
#include <string.h>

enum {
    INDENT = 4,
    RANKS_NAMED = 16,
    LINE_MAX_BYTES = 1024
};

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static bool is_set(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static const char *describe_state(const json_t *rank)
{
    const char *state = text_of(rank, "state");

    if (!strcmp(state, "waiting"))
        return "is waiting in a call";
    if (!strcmp(state, "computing"))
        return "is busy outside Plait";
    return strcmp(state, "exited") ? "does not answer: it is frozen or cut off"
                                   : "has exited or left the job";
}

/* "rank 3", or "ranks 1, 3 and others". */
static const char *name_ranks(const json_t *ranks, bool has_more, char text[LINE_MAX_BYTES])
{
    char numbers[LINE_MAX_BYTES / 2] = "";
    size_t count = json_array_size(ranks);

    for (size_t index = 0; index < count && index < RANKS_NAMED; index++)
        listing_add(numbers, sizeof numbers, "%.0f", json_number_value(json_array_get(ranks, index)));
    snprintf(text, LINE_MAX_BYTES, "rank%s %s%s", count > 1 ? "s" : "", numbers,
             has_more || count > RANKS_NAMED ? " and others" : "");
    return text;
}

static void print_call(const char *group, const json_t *call)
{
    const json_t *awaited = json_object_get(call, "waits_for");
    char ranks[LINE_MAX_BYTES];
    char more[64] = "";
    char line[2 * LINE_MAX_BYTES];

    if (number_of(call, "pending") > 1)
        snprintf(more, sizeof more, " (%.0f more pending)", number_of(call, "pending") - 1);
    snprintf(line, sizeof line, "%s: %s, %.1f s%s%s%s", group, text_of(call, "call"),
             number_of(call, "seconds"), json_array_size(awaited) ? ", waits for " : "",
             json_array_size(awaited) ? name_ranks(awaited, is_set(call, "waits_for_more"), ranks) : "",
             more);
    print_wrapped(0, INDENT, line);
}

static void print_group(const json_t *group)
{
    const json_t *calls = json_object_get(group, "calls");
    char name[64] = "world";
    char line[LINE_MAX_BYTES];

    if (!is_set(group, "is_world"))
        snprintf(name, sizeof name, "group %.8s of %.0f", text_of(group, "id"), number_of(group, "size"));

    for (size_t index = 0; index < json_array_size(calls); index++)
        print_call(name, json_array_get(calls, index));
    if (text_of(group, "error") && !is_set(group, "is_replaced")) {
        snprintf(line, sizeof line, "%s is broken: %s", name, text_of(group, "error"));
        print_wrapped(0, INDENT, line);
    }
}

static void print_heading(const json_t *rank, int indent)
{
    char process[32] = "";
    char line[LINE_MAX_BYTES];

    if (json_object_get(rank, "pid"))
        snprintf(process, sizeof process, " (process %.0f)", number_of(rank, "pid"));
    snprintf(line, sizeof line, "Rank %.0f on %s%s %s.", number_of(rank, "rank"), text_of(rank, "host"),
             process, describe_state(rank));
    print_wrapped(0, indent, line);
}

static void print_verdict(const json_t *report)
{
    const json_t *blamed = json_object_get(report, "held_up_by");
    const char *verdict = text_of(report, "verdict");
    char ranks[LINE_MAX_BYTES];
    char line[2 * LINE_MAX_BYTES] = "Nothing holds the job up: no call has waited for half a second.";

    name_ranks(blamed, false, ranks);
    if (!strcmp(verdict, "held_up"))
        snprintf(line, sizeof line, "The job is held up by %s:", ranks);
    else if (!strcmp(verdict, "deadlock"))
        snprintf(line, sizeof line,
                 "The job is held up by %s, which wait for each other. Check the order of their calls, their "
                 "tags, and the links between them.",
                 ranks);
    else if (!strcmp(verdict, "slow"))
        snprintf(
            line, sizeof line,
            "No one rank holds the job up. The calls above are large, their links are slow or down, or they "
            "wait for a message from any rank.");
    else if (!strcmp(verdict, "failed") && json_array_size(blamed))
        snprintf(line, sizeof line, "The job's groups are broken by the loss of %s:", ranks);
    else if (!strcmp(verdict, "failed"))
        snprintf(line, sizeof line, "A group is broken, for the reason above.");
    print_wrapped(0, 0, line);

    for (size_t index = 0;
         strcmp(verdict, "deadlock") != 0 && index < json_array_size(blamed) && index < RANKS_NAMED;
         index++) {
        size_t rank = (size_t)json_number_value(json_array_get(blamed, index));

        print_heading(json_array_get(json_object_get(report, "ranks"), rank), INDENT);
    }
}

void status_print(const json_t *report)
{
    const json_t *ranks = json_object_get(report, "ranks");

    printf("Job %s has %zu rank%s.\n\n", text_of(report, "job"), json_array_size(ranks),
           json_array_size(ranks) == 1 ? "" : "s");
    for (size_t number = 0; number < json_array_size(ranks); number++) {
        const json_t *rank = json_array_get(ranks, number);
        const json_t *groups = json_object_get(rank, "groups");

        print_heading(rank, 0);
        for (size_t index = 0; index < json_array_size(groups); index++)
            print_group(json_array_get(groups, index));
    }
    putchar('\n');
    print_verdict(report);
}
