#include "tests/support/draw.h"

#include "lib/base/random.h"

#include <stdio.h>

enum {
    USUAL_SIZE_MOST = 9,
    BUFFERS_BITS = 10
};

static uint64_t random_state;

static int number_from_environment(const char *prefix, const char *suffix, int fallback)
{
    char name[64];

    snprintf(name, sizeof name, "%s_%s", prefix, suffix);

    const char *text = getenv(name);

    return text ? (int)strtol(text, NULL, 10) : fallback;
}

void add_seeded_test(TCase *tests, const TTest *test, const char *prefix, int usual_seeds)
{
    int first = number_from_environment(prefix, "FIRST", 0);

    tcase_add_loop_test(tests, test, first, first + number_from_environment(prefix, "SEEDS", usual_seeds));
}

void draw_from_seed(uint64_t seed)
{
    random_state = seed;
}

uint64_t below(uint64_t bound)
{
    return random_next(&random_state) % bound;
}

bool one_in(uint64_t chances)
{
    return below(chances) == 0;
}

uint64_t of_any_magnitude(unsigned least_bits, unsigned most_bits)
{
    return below(UINT64_C(1) << (least_bits + below(most_bits - least_bits + 1)));
}

int draw_size(int most)
{
    return 1 + (int)below(one_in(8) ? (uint64_t)most : smaller((uint64_t)most, USUAL_SIZE_MOST));
}

void draw_hosts(int size, int *hosts)
{
    int few = 2 + (int)below(3);
    uint64_t layout = below(6);

    for (int rank = 0; rank < size; rank++) {
        int anywhere = (int)below((uint64_t)few);
        int choices[] = {0, rank, rank / few, rank * few / size, rank % few, anywhere};

        hosts[rank] = choices[layout];
    }
}

void draw_group(int job_size, int least_size, struct drawn_group *out)
{
    bool is_shuffled = one_in(2);

    *out = (struct drawn_group){.size = job_size};
    for (int rank = 0; rank < job_size; rank++) {
        uint64_t place = is_shuffled ? below((uint64_t)rank + 1) : (uint64_t)rank;

        out->ranks[rank] = out->ranks[place];
        out->ranks[place] = rank;
    }
    if (one_in(3))
        out->size = least_size + (int)below((uint64_t)(job_size - least_size) + 1);
    out->algorithm = one_in(4) ? ALGO_AUTO : (enum algorithm_name)below(ALGORITHMS);
    out->is_reproducible = one_in(4) && !algorithm_learns(out->algorithm);
}

/* Packets, pieces and slices are powers of two, and a segment may have one of them for each rank. */
static size_t draw_count(size_t ranks, size_t size, size_t most_bytes)
{
    unsigned most_bits = log2_down(larger(most_bytes / size, 1));

    if (one_in(8))
        return below(ranks + 2);
    if (one_in(2))
        return of_any_magnitude(one_in(2) ? 0 : most_bits / 2, most_bits);

    size_t border = (size_t)1 << below(most_bits + 1);
    size_t multiple = one_in(2) ? 1 : 1 + below(ranks);

    return (border * multiple * size <= most_bytes ? border * multiple : border) + below(3) - 1;
}

static plait_op draw_operator(plait_type type)
{
    plait_op op = (plait_op)below(type < PLAIT_F16 ? PLAIT_BXOR + 1 : PLAIT_AVG + 2);

    return type >= PLAIT_F16 && op > PLAIT_AVG ? PLAIT_SCALED_SUM : op;
}

struct trial draw_call(const struct drawn_group *group, enum trial_kind kind, size_t most_bytes)
{
    const struct kind_traits *traits = &kind_traits[kind];
    size_t ranks = (size_t)group->size;
    size_t parts = traits->sends_parts || traits->receives_parts ? ranks : kind == ALLREDUCE_MANY ? 2 : 1;
    struct trial call = {.kind = kind, .rounds = group->is_reproducible};

    call.type = one_in(3) ? (plait_type)(PLAIT_F16 + below(4)) : (plait_type)below(PLAIT_F64 + 1);
    call.count = draw_count(ranks, plait_type_size(call.type), most_bytes / parts);
    call.op = traits->reduces ? draw_operator(call.type) : PLAIT_SUM;
    call.root = (int)below(ranks);
    call.salt = below(UINT64_MAX);
    call.buffer_count = kind == ALLREDUCE_MANY ? of_any_magnitude(1, BUFFERS_BITS) : 0;
    return call;
}

/* A path that needs every rank to do alike would be rare if each always chose for itself. */
static uint64_t own_or_common(const struct trial *call, int rank, uint64_t topic)
{
    uint64_t common = hash_combine(call->salt, topic);

    return common >> 63 ? common : hash_combine(common, (uint64_t)rank);
}

struct trial as_made_by(struct trial call, int rank)
{
    uint64_t topic = 0;
    uint64_t memory = own_or_common(&call, rank, topic++);
    uint64_t alignment = own_or_common(&call, rank, topic++);

    call.in_place = own_or_common(&call, rank, topic++) % 2;
    call.non_blocking = own_or_common(&call, rank, topic++) % 2;
    call.is_scattered = own_or_common(&call, rank, topic++) % 3;
    call.gives_null = own_or_common(&call, rank, topic) % 2;
    call.misalignment = alignment % 2 ? alignment >> 8 & 63 : 0;
    call.memory[SEND_SIDE] = (enum memory_source)(memory % MEMORY_SOURCES);
    call.memory[RECV_SIDE] = (enum memory_source)((memory >> (memory >> 32 & 1 ? 8 : 0)) % MEMORY_SOURCES);
    return call;
}
