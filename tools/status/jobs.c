/* The jobs that have a rank on this host. */
#include "tools/json.h"
#include "tools/status/status.h"
#include "tools/text.h"

#include <plait/plait.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    JSON_FORMAT = 1
};

struct search {
    const char *prefix;
    json_t *ranks;
};

static void collect_fact(void *user, const char *job, const char *rank, const char *field, const char *value)
{
    const struct search *search = user;

    if (strncasecmp(job, search->prefix, strlen(search->prefix)) != 0)
        return;

    json_t *latest = json_array_get(search->ranks, json_array_size(search->ranks) - 1);

    if (!latest || json_object_get(latest, field)) {
        latest = json_pack("{s:s, s:I}", "job", job, "rank", strtoll(rank, NULL, 10));
        json_array_append_new(search->ranks, latest);
    }
    if (!strcmp(field, "size") || !strcmp(field, "pid"))
        document_set_integer(latest, field, strtoll(value, NULL, 10));
    else
        document_set_string(latest, field, value);
}

/* Returns NULL after a complaint. */
static json_t *find_ranks(const char *prefix)
{
    struct search search = {prefix, json_array()};

    if (plait_find_jobs(collect_fact, &search) == PLAIT_OK)
        return search.ranks;

    complain("%s", plait_last_error());
    json_decref(search.ranks);
    return NULL;
}

static const char *text_of(const json_t *rank, const char *key)
{
    return json_string_value(json_object_get(rank, key));
}

static long long number_of(const json_t *rank, const char *key)
{
    return json_integer_value(json_object_get(rank, key));
}

int jobs_list(const char *prefix, bool as_json)
{
    json_t *ranks = find_ranks(prefix);
    json_t *rank;
    size_t index;

    if (!ranks)
        return EXIT_FAILURE;

    json_t *document = document_create(JSON_FORMAT);

    json_object_set_new(document, "ranks", ranks);
    if (!as_json)
        printf("%-16s  %7s  %7s  %7s  %s\n", "Job", "Size", "Rank", "Process", "Address");
    json_array_foreach(ranks, index, rank)
    {
        json_object_del(rank, "token");
        if (!as_json)
            printf("%-16s  %7lld  %7lld  %7lld  %s\n", text_of(rank, "job"), number_of(rank, "size"),
                   number_of(rank, "rank"), number_of(rank, "pid"), text_of(rank, "address"));
    }
    if (as_json)
        document_write(document, stdout);
    json_decref(document);
    return EXIT_SUCCESS;
}

int jobs_print_token(const char *prefix)
{
    json_t *ranks = find_ranks(prefix);

    if (!ranks)
        return EXIT_FAILURE;

    const json_t *first = json_array_get(ranks, 0);
    const json_t *last = json_array_get(ranks, json_array_size(ranks) - 1);
    int exit_status = EXIT_SUCCESS;

    if (!first) {
        complain("This user has no job %s%son this host.", prefix, *prefix ? " " : "");
        exit_status = EXIT_FAILURE;
    } else if (strcmp(text_of(first, "job"), text_of(last, "job")) != 0) {
        complain("Several jobs run on this host. Name one; `plait status --list` shows them.");
        exit_status = EXIT_USAGE;
    } else {
        puts(text_of(first, "token"));
    }
    json_decref(ranks);
    return exit_status;
}
