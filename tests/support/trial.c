#include "tests/support/trial.h"

#include "lib/base/random.h"
#include "lib/reduce/reduce.h"
#include "tests/support/layout.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    GUARD = 0xa5
};

static const char *const side_names[SIDES] = {"send", "recv"};

static enum memory_source source_of(const struct trial *trial, enum side side)
{
    return trial->from_plait_alloc ? FROM_PLAIT_ALLOC : trial->memory[side];
}

void trial_report(const struct trial *trial, const char *format, ...)
{
    static const char *const sources[] = {"malloc", "plait_alloc", "plait_register"};
    char problem[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);

    ck_abort_msg("rank %d of %d, %s of %zu %s, %s, root %d, salt %" PRIu64
                 ", %s%s%s, misaligned by %zu, from %s to %s, latest algorithm %s: %s",
                 plait_rank(trial->group), plait_size(trial->group), kind_traits[trial->kind].name,
                 trial->count, type_name(trial->type), op_name(trial->op), trial->root, trial->salt,
                 trial->in_place ? "in place" : "out of place", trial->is_scattered ? ", scattered" : "",
                 trial->rounds ? ", rounding" : "", trial->misalignment, sources[source_of(trial, SEND_SIDE)],
                 sources[source_of(trial, RECV_SIDE)], plait_last_algorithm(trial->group), problem);
}

/* They depend on the count too, so that what belongs to a call of another count is wrong. */
static void make_values(const struct trial *trial, struct content content, size_t count, struct period *out)
{
    struct reduction reduction = {trial->type, trial->op, plait_size(trial->group), trial->salt,
                                  trial->rounds};
    uint64_t salt = hash_combine(hash_combine(trial->salt, count), content.part);
    size_t size = plait_type_size(trial->type);

    out->bytes = PERIOD * size;
    for (size_t index = 0; index < smaller(PERIOD, count); index++) {
        uint64_t place = hash_combine(salt, index);
        uint64_t bits = kind_traits[trial->kind].reduces ? reference_element(&reduction, place, content.rank)
                                                         : hash_combine(place, (uint64_t)content.rank);

        memcpy(out->values + index * size, &bits, size);
    }
}

static plait_status allocate(struct trial *trial, enum side side)
{
    struct area *area = &trial->areas[side];

    if (source_of(trial, side) == FROM_PLAIT_ALLOC)
        return plait_alloc(trial->group, area->bytes, (void **)&area->block);

    char *block = malloc(area->bytes);

    if (!block)
        abort();

    plait_status status = source_of(trial, side) == FROM_PLAIT_REGISTER
                              ? plait_register(trial->group, block, area->bytes)
                              : PLAIT_OK;

    if (status == PLAIT_OK)
        area->block = block;
    else
        free(block);
    return status;
}

static void release(struct trial *trial, enum side side)
{
    struct area *area = &trial->areas[side];

    if (area->block && source_of(trial, side) == FROM_PLAIT_REGISTER)
        assert_ok(plait_deregister(trial->group, area->block));
    if (source_of(trial, side) == FROM_PLAIT_ALLOC)
        assert_ok(plait_free(trial->group, area->block));
    else
        free(area->block);
    free(area->parts);
    *area = (struct area){0};
}

static void fill(const struct trial *trial, const struct area *area)
{
    struct period period;

    memset(area->block, GUARD, area->bytes);
    for (const struct area_part *part = area->parts; part < area->parts + area->part_count; part++) {
        if (part->alias || part->before.rank == NO_RANK)
            continue;
        make_values(trial, part->before, part->count, &period);
        period_repeat(area->block + part->offset, part->count * plait_type_size(trial->type), &period);
    }
}

plait_status trial_prepare(plait_group *group, struct trial *trial)
{
    trial->group = group;
    trial->request = trial->receipt = NULL;
    layout_make(trial);

    for (enum side side = 0; side < SIDES; side++) {
        plait_status status = allocate(trial, side);

        if (status != PLAIT_OK) {
            release(trial, SEND_SIDE);
            release(trial, RECV_SIDE);
            return status;
        }
        fill(trial, &trial->areas[side]);
    }
    return PLAIT_OK;
}

static void check_part(const struct trial *trial, enum side side, size_t index, bool has_succeeded)
{
    const struct area_part *part = &trial->areas[side].parts[index];
    bool is_input = part->before.rank == part->after.rank && part->before.part == part->after.part;
    char *data = trial->areas[side].block + part->offset;
    size_t size = plait_type_size(trial->type);
    size_t bytes = part->count * size;
    struct period period;

    make_values(trial, part->after, part->count, &period);

    size_t wrong =
        has_succeeded || is_input ? period_find_difference(data, bytes, &period) / size : part->count;

    if (wrong < part->count) {
        uint64_t found = 0;
        uint64_t expected = 0;

        memcpy(&found, data + wrong * size, size);
        memcpy(&expected, period.values + wrong % PERIOD * size, size);
        trial_report(trial, "%s: element %zu of %zu in part %zu of %s is %#" PRIx64 " and not %#" PRIx64,
                     is_input ? "an input changed" : "a result is wrong", wrong, part->count, index,
                     side_names[side], found, expected);
    }
    memset(data, GUARD, bytes);
}

void trial_check(const struct trial *trial, plait_status status)
{
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t index = 0; index < trial->areas[side].part_count; index++) {
            if (!trial->areas[side].parts[index].alias)
                check_part(trial, side, index, status == PLAIT_OK);
        }
    }
}

void trial_free(struct trial *trial)
{
    struct period guards = {.bytes = sizeof guards.values};

    memset(guards.values, GUARD, guards.bytes);
    for (enum side side = 0; side < SIDES; side++) {
        const struct area *area = &trial->areas[side];
        size_t wrong = period_find_difference(area->block, area->bytes, &guards);

        if (wrong < area->bytes)
            trial_report(trial,
                         "byte %zu of the %zu around %s was written outside the parts, or after the call",
                         wrong, area->bytes, side_names[side]);
        release(trial, side);
    }
}

static void require_success(const struct trial *trial, plait_status status)
{
    if (status != PLAIT_OK)
        trial_report(trial, "error %d: %s", status, plait_last_error());
}

void trial_start(plait_group *group, struct trial *trial)
{
    require_success(trial, trial_prepare(group, trial));
    require_success(trial, trial_call(trial));
}

void trial_finish(struct trial *trial)
{
    require_success(trial, trial_wait(trial));
    trial_check(trial, PLAIT_OK);
    trial_free(trial);
}

void trial_run(plait_group *group, struct trial trial)
{
    trial_start(group, &trial);
    trial_finish(&trial);
}

void try_each_collective(plait_group *group, size_t bytes)
{
    int size = plait_size(group);

    trial_run(group, (struct trial){ALLREDUCE, .count = bytes / sizeof(float), .type = PLAIT_F32});
    trial_run(group, (struct trial){BROADCAST, .count = bytes, .root = size - 1});
    trial_run(group, (struct trial){ALLTOALL, .count = divide_up(bytes, (uint64_t)size)});
    assert_ok(plait_barrier(group, NULL));
}
