/* Making and freeing groups. Each member derives a group's id by itself, so making one sends nothing. */
#include "coll/farewell.h"
#include "lib/base/random.h"
#include "runtime/calls.h"
#include "runtime/status/service.h"

/* How often a parent has made a group of one list of ranks, which is what tells such groups apart. */
struct creation {
    uint64_t list_hash;
    uint64_t count;
};

struct choice {
    int32_t color;
    int32_t key;
};

plait_status group_open(struct runtime *runtime, plait_group *group, const struct team_options *options)
{
    *group = (plait_group){.runtime = runtime, .settings = *options->settings};
    return team_open(&group->team, &runtime->league, options);
}

plait_status group_open_on_names(struct runtime *runtime, plait_group *group, struct team_options *options,
                                 struct process_name *names)
{
    struct roster *roster = malloc(sizeof *roster);
    plait_status status = roster ? PLAIT_OK : fail_out_of_memory();

    if (roster) {
        *roster = (struct roster){.id = options->id, .size = options->size, .names = names};
        options->roster = roster;
        status = group_open(runtime, group, options);
    }
    if (status != PLAIT_OK) {
        free(roster);
        free(names);
    }
    return status;
}

void group_close(plait_group *group)
{
    team_close(&group->team);
    free(group->creations);
}

plait_status group_dispose(plait_group *group, const char *call)
{
    plait_status status = check_handle(group, call);

    if (status != PLAIT_OK)
        return status;
    if (group->requests)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s was called with %u of its requests unfinished. Call plait_wait first.", call,
                    (unsigned)group->requests);

    struct runtime *runtime = group->runtime;

    runtime_enter(runtime);
    /* A simulated process ends without a word. */
    if (runtime->driver && group->team.roster->references == 1) {
        service_close(group);
        farewell_begin(&group->team);
    }
    group_close(group);
    runtime_leave(runtime);
    free(group);
    process_release(runtime);
    return PLAIT_OK;
}

plait_status plait_group_free(plait_group *group)
{
    if (group && group->is_world && !group->is_successor)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_group_free does not take a world. Call plait_finalize.");
    return group_dispose(group, "plait_group_free");
}

int plait_rank(const plait_group *group)
{
    return group ? group->team.rank : -1;
}

int plait_size(const plait_group *group)
{
    return group ? group->team.size : -1;
}

plait_status group_open_child(plait_group *parent, uint64_t id, const int *ranks, int size,
                              const struct settings *settings, plait_group **out)
{
    struct runtime *runtime = parent->runtime;
    struct team_options options = {
        .id = id, .size = size, .roster = parent->team.roster, .settings = settings};
    plait_group *group = malloc(sizeof *group);

    options.job_ranks = malloc((size_t)size * sizeof *options.job_ranks);
    if (!group || !options.job_ranks) {
        free(group);
        free(options.job_ranks);
        return fail_out_of_memory();
    }

    for (int rank = 0; rank < size; rank++) {
        options.job_ranks[rank] = team_job_rank(&parent->team, ranks[rank]);
        if (ranks[rank] == parent->team.rank)
            options.rank = rank;
    }

    runtime_enter(runtime);
    plait_status status = group_open(runtime, group, &options);
    runtime_leave(runtime);

    if (status != PLAIT_OK) {
        free(group);
        return status;
    }
    process_hold(runtime);
    *out = group;
    return PLAIT_OK;
}

static int compare_by_key(const void *left, const void *right, void *user)
{
    const struct choice *choices = user;
    int left_rank = *(const int *)left;
    int right_rank = *(const int *)right;

    if (choices[left_rank].key != choices[right_rank].key)
        return choices[left_rank].key < choices[right_rank].key ? -1 : 1;
    return left_rank - right_rank;
}

static plait_status open_color(plait_group *parent, struct choice *choices, int *ranks, plait_group **out)
{
    int color = choices[parent->team.rank].color;
    uint64_t id = hash_combine(hash_combine(parent->team.context.id, ++parent->splits), (uint64_t)color);
    int size = 0;

    if (color == PLAIT_NO_COLOR) {
        *out = NULL;
        return PLAIT_OK;
    }

    ranks[size++] = parent->team.rank;
    for (int rank = 0; rank < parent->team.size; rank++) {
        if (choices[rank].color == color && rank != parent->team.rank)
            ranks[size++] = rank;
    }
    qsort_r(ranks, (size_t)size, sizeof *ranks, compare_by_key, choices);
    return group_open_child(parent, id, ranks, size, &parent->settings, out);
}

plait_status plait_group_split(plait_group *parent, int color, int key, plait_group **out)
{
    plait_status status = check_handle(parent, "plait_group_split");

    if (status != PLAIT_OK)
        return status;
    if (!out)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_group_split needs a place for the group, not NULL.");
    if (color < 0 && color != PLAIT_NO_COLOR)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_group_split cannot take the color %d. Allowed: 0 or more, or PLAIT_NO_COLOR.",
                    color);

    size_t size = (size_t)parent->team.size;
    struct choice *choices = calloc(size, sizeof *choices);
    int *ranks = malloc(size * sizeof *ranks);

    if (choices && ranks) {
        choices[parent->team.rank] = (struct choice){color, key};
        status = plait_allgather(parent, &choices[parent->team.rank], choices, 2, PLAIT_I32, NULL);
        if (status == PLAIT_OK)
            status = open_color(parent, choices, ranks, out);
    } else {
        status = fail_out_of_memory();
    }
    free(choices);
    free(ranks);
    return status;
}

static plait_status check_ranks(const struct team *parent, const int *ranks, int count)
{
    bool *listed = calloc((size_t)parent->size, sizeof *listed);
    plait_status status = listed ? PLAIT_OK : fail_out_of_memory();

    for (int index = 0; index < count && status == PLAIT_OK; index++) {
        status = check_rank(parent, ranks[index], "plait_group_create", "rank");
        if (status == PLAIT_OK && listed[ranks[index]])
            status = fail(PLAIT_ERROR_ARGUMENT, "plait_group_create was given rank %d twice.", ranks[index]);
        if (status == PLAIT_OK)
            listed[ranks[index]] = true;
    }

    if (status == PLAIT_OK && !listed[parent->rank])
        status =
            fail(PLAIT_ERROR_ARGUMENT,
                 "plait_group_create was called by rank %d, which is not in the list. Only members call it.",
                 parent->rank);
    free(listed);
    return status;
}

static struct creation *find_creation(plait_group *parent, const int *ranks, int count)
{
    uint64_t list_hash = (uint64_t)count;

    for (int index = 0; index < count; index++)
        list_hash = hash_combine(list_hash, (uint64_t)ranks[index]);
    for (size_t index = 0; index < parent->creation_count; index++) {
        if (parent->creations[index].list_hash == list_hash)
            return &parent->creations[index];
    }

    struct creation *creations =
        reallocarray(parent->creations, parent->creation_count + 1, sizeof *creations);

    if (!creations)
        return NULL;
    parent->creations = creations;
    creations[parent->creation_count] = (struct creation){.list_hash = list_hash};
    return &creations[parent->creation_count++];
}

plait_status plait_group_create(plait_group *parent, const int *ranks, int count, const plait_config *config,
                                plait_group **out)
{
    plait_status status = check_handle(parent, "plait_group_create");

    if (status != PLAIT_OK)
        return status;
    if (!ranks || count < 1 || !out)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_group_create needs at least one rank, and a place for the group.");

    status = check_ranks(&parent->team, ranks, count);
    if (status != PLAIT_OK)
        return status;

    struct creation *creation = find_creation(parent, ranks, count);

    if (!creation)
        return fail_out_of_memory();

    uint64_t id = hash_combine(hash_combine(parent->team.context.id, creation->list_hash), creation->count);

    status = group_open_child(parent, id, ranks, count, config ? &config->settings : &parent->settings, out);
    creation->count += status == PLAIT_OK;
    return status;
}
