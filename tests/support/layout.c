#include "tests/support/layout.h"

#include "lib/base/random.h"

enum {
    GUARD_BYTES = 64,
    TINY_COUNT = 8,
    WIDEST_GAP = 5
};

static const struct content guard = {NO_RANK, 0};

/* Some calls have a part or two that dwarf the rest, and in others all are of a size. */
static size_t count_of(const struct trial *trial, size_t index, size_t parts)
{
    uint64_t noise = hash_combine(~trial->salt, index);
    size_t large_rarity = trial->kind == ALLREDUCE_MANY || trial->salt % 3 == 0 ? parts / 2 + 1 : 1;

    if (!kind_traits[trial->kind].is_uneven)
        return trial->count;
    if (trial->counts)
        return trial->counts[index];
    if (noise % 5 == 0)
        return 0;
    if ((noise >> 8) % large_rarity)
        return smaller(trial->count, 1 + (noise >> 32) % TINY_COUNT);
    return noise % 5 == 1 ? trial->count : (noise >> 32) % (trial->count + 1);
}

int layout_distance(const struct trial *trial)
{
    return 1 + trial->root % (plait_size(trial->group) - 1);
}

static size_t part_count(const struct trial *trial, enum side side)
{
    const struct kind_traits *traits = &kind_traits[trial->kind];
    bool has_parts = side == SEND_SIDE ? traits->sends_parts : traits->receives_parts;
    enum side roots_side = traits->sends_parts || trial->kind == BROADCAST ? SEND_SIDE : RECV_SIDE;

    if (trial->kind == BARRIER ||
        (traits->has_root && side == roots_side && plait_rank(trial->group) != trial->root))
        return 0;
    if (trial->kind == ALLREDUCE_MANY)
        return trial->buffer_count;
    return has_parts ? (size_t)plait_size(trial->group) : 1;
}

/* The rank whose input fills a part of `recv`. */
static int source_of(const struct trial *trial, size_t index)
{
    const struct kind_traits *traits = &kind_traits[trial->kind];
    int size = plait_size(trial->group);

    if (trial->kind == MESSAGES)
        return (plait_rank(trial->group) + size - layout_distance(trial)) % size;
    if (traits->reduces)
        return EVERY_RANK;
    return traits->receives_parts ? (int)index : trial->root;
}

static struct area_part describe_part(const struct trial *trial, enum side side, size_t index)
{
    const struct kind_traits *traits = &kind_traits[trial->kind];
    size_t size = (size_t)plait_size(trial->group);
    struct content content = {plait_rank(trial->group), index};
    struct area_part part = {0};

    if (side == RECV_SIDE && trial->kind != ALLREDUCE_MANY)
        content.part = traits->sends_parts ? (size_t)content.rank : 0;
    if (side == RECV_SIDE)
        content.rank = source_of(trial, index);

    if (traits->sends_parts && traits->receives_parts)
        part.count = count_of(trial, (size_t)content.rank * size + content.part, size * size);
    else if (traits->receives_parts)
        part.count = count_of(trial, (size_t)content.rank, size);
    else
        part.count =
            count_of(trial, content.part, trial->kind == ALLREDUCE_MANY ? trial->buffer_count : size);

    part.before = side == SEND_SIDE ? content : guard;
    part.after = content;
    return part;
}

static void overlay(struct area_part *kept, struct area_part *dropped, struct content before,
                    struct content after)
{
    kept->before = before;
    kept->after = after;
    dropped->alias = kept;
}

static void put_in_place(struct trial *trial)
{
    const struct kind_traits *traits = &kind_traits[trial->kind];
    struct area *inputs = &trial->areas[SEND_SIDE];
    struct area *outputs = &trial->areas[RECV_SIDE];
    bool scatters = traits->sends_parts && !traits->receives_parts;
    bool gathers = traits->receives_parts && !traits->sends_parts;
    size_t rank = (size_t)plait_rank(trial->group);

    for (size_t index = 0; index < smaller(inputs->part_count, outputs->part_count); index++) {
        struct area_part *input = &inputs->parts[scatters ? rank : index];
        struct area_part *output = &outputs->parts[gathers ? rank : index];

        if (scatters)
            overlay(input, output, input->before, output->after);
        else if (trial->kind != ALLREDUCE_MANY || !trial->is_scattered || hash_combine(rank, index) % 4)
            overlay(output, input, input->before, output->after);
    }
}

static void place_parts(const struct trial *trial, struct area *area, uint64_t random)
{
    bool is_scattered =
        trial->is_scattered && kind_traits[trial->kind].is_uneven && trial->kind != REDUCE_SCATTERV;
    size_t size = plait_type_size(trial->type);
    size_t gap_unit = trial->kind == ALLREDUCE_MANY && trial->misalignment ? 1 : size;
    size_t *order = calloc(area->part_count + 1, sizeof *order);

    if (!order)
        abort();
    for (size_t index = 0; index < area->part_count; index++) {
        size_t place = is_scattered ? random_next(&random) % (index + 1) : index;

        order[index] = order[place];
        order[place] = index;
    }

    area->bytes = GUARD_BYTES + trial->misalignment;
    for (size_t index = 0; index < area->part_count; index++) {
        struct area_part *part = &area->parts[order[index]];

        if (is_scattered && index > 0)
            area->bytes += random_next(&random) % WIDEST_GAP * gap_unit;
        part->offset = area->bytes;
        area->bytes += part->alias ? 0 : part->count * size;
    }
    area->bytes += GUARD_BYTES;
    free(order);
}

void layout_make(struct trial *trial)
{
    for (enum side side = 0; side < SIDES; side++) {
        struct area *area = &trial->areas[side];

        *area = (struct area){.part_count = part_count(trial, side)};
        area->parts = calloc(area->part_count + 1, sizeof *area->parts);
        if (!area->parts)
            abort();
        for (size_t index = 0; index < area->part_count; index++)
            area->parts[index] = describe_part(trial, side, index);
    }

    if (trial->kind == BROADCAST || (trial->in_place && trial->kind != ALLTOALLV && trial->kind != MESSAGES))
        put_in_place(trial);
    for (enum side side = 0; side < SIDES; side++)
        place_parts(trial, &trial->areas[side],
                    hash_combine(trial->salt + side, (uint64_t)plait_rank(trial->group)));
}
