/* `compare_set NAME` checks one set of kernels against the scalar set, taken an element at a time. It does
 * without Check, so that it can be cross-compiled. A set that this CPU lacks is reported as skipped. */
#include "lib/base/numbers.h"
#include "lib/base/random.h"
#include "tests/lib/reduce/known_results.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    EXIT_SKIPPED = 77,
    PATTERNS = 1 << 16,
    ARENA_BYTES = 2 * PATTERNS,
    GUARD_BYTES = 64,
    GUARD_VALUE = 0xa5,
    LONGEST_TAIL_TEST = 330, /* Bytes: five of the widest vectors, and a little. */
    PREFETCHED_BYTES = 4096, /* From here on every kernel takes its loop that fetches ahead. */
};

enum buffer {
    OUT,
    LEFT,
    RIGHT,
    OUTPUT_CHOICES,
    ECHO = OUTPUT_CHOICES,
    BUFFER_COUNT
};

/* PLAIT_AVG stands for the division, as in known_results, and PLAIT_SCALED_SUM for the scaling. */
struct trial {
    plait_type type;
    plait_op op;
    size_t count;
    uint32_t divisor;
    double factor;
    enum buffer out;              /* LEFT or RIGHT is in place. */
    size_t offsets[BUFFER_COUNT]; /* In each arena. */
};

static const uint32_t divisors[] = {1,   2,   3,   7,     10,      49,        127,
                                    128, 255, 256, 65537, 1 << 20, INT32_MAX, UINT32_MAX};

static const double factors[] = {0.1, -3, 1, 0, 0x1p-20, 1e30, 1e-300, 1e300, INFINITY, -NAN};

static const struct reduce_kernels *set;
static const struct reduce_kernels *scalar;
static uint8_t *arenas[BUFFER_COUNT];
static uint64_t seed = 1;

static void require(bool holds, const struct trial *trial, const char *complaint)
{
    if (holds)
        return;

    fprintf(
        stderr, "%s %s %s, count %zu, divisor %u, factor %g, output in buffer %d, offsets %zu %zu %zu: %s\n",
        set->name, type_name(trial->type), op_name(trial->op), trial->count, trial->divisor, trial->factor,
        trial->out, trial->offsets[OUT], trial->offsets[LEFT], trial->offsets[RIGHT], complaint);
    exit(EXIT_FAILURE);
}

static size_t element_size(const struct trial *trial)
{
    size_t size = type_size(trial->type);

    require(size, trial, "has no size");
    return size;
}

/* Inaccessible pages on both sides catch a read past either end. */
static uint8_t *arena_create(void)
{
    uint8_t *mapping = mmap(NULL, 3 * (size_t)ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (mapping == MAP_FAILED || mprotect(mapping + ARENA_BYTES, ARENA_BYTES, PROT_READ | PROT_WRITE) != 0) {
        perror("Cannot map an arena");
        exit(EXIT_FAILURE);
    }
    return mapping + ARENA_BYTES;
}

static uint8_t *address_of(const struct trial *trial, enum buffer buffer)
{
    return arenas[buffer] + trial->offsets[buffer];
}

static void set_guards(const struct trial *trial, size_t bytes)
{
    size_t offset = trial->offsets[trial->out];
    size_t before = smaller(offset, GUARD_BYTES);

    memset(arenas[trial->out] + offset - before, GUARD_VALUE, before);
    memset(arenas[trial->out] + offset + bytes, GUARD_VALUE,
           smaller(ARENA_BYTES - offset - bytes, GUARD_BYTES));
}

static void require_guards(const struct trial *trial, size_t bytes)
{
    size_t offset = trial->offsets[trial->out];
    const uint8_t *arena = arenas[trial->out];

    for (size_t i = offset - smaller(offset, GUARD_BYTES); i < offset; i++)
        require(arena[i] == GUARD_VALUE, trial, "wrote before the start");
    for (size_t i = offset + bytes; i < smaller(offset + bytes + GUARD_BYTES, ARENA_BYTES); i++)
        require(arena[i] == GUARD_VALUE, trial, "wrote past the end");
}

static void apply(const struct reduce_kernels *kernels, const struct trial *trial, uint8_t *out,
                  const uint8_t *left, const uint8_t *right, size_t count)
{
    if (trial->op == PLAIT_AVG) {
        memmove(out, left, count * type_size(trial->type));
        kernels->divide[trial->type](out, count, trial->divisor);
    } else if (trial->op == PLAIT_SCALED_SUM) {
        kernels->scale[trial->type](out, left, count, trial->factor);
    } else {
        kernels->combine[trial->type][trial->op](out, left, right, count);
    }
}

static void run(const struct trial *trial)
{
    static uint8_t expected[ARENA_BYTES];
    size_t size = type_size(trial->type);
    size_t bytes = trial->count * size;
    const uint8_t *left = address_of(trial, LEFT);
    const uint8_t *right = address_of(trial, RIGHT);
    uint8_t *out = address_of(trial, trial->out);

    for (size_t offset = 0; offset < bytes; offset += size)
        apply(scalar, trial, expected + offset, left + offset, right + offset, 1);

    set_guards(trial, bytes);
    apply(set, trial, out, left, right, trial->count);
    require(memcmp(out, expected, bytes) == 0, trial, "differs from the scalar set");
    require_guards(trial, bytes);
}

/* A run of ones from the top, a step aside and either sign give every type's edges: zeros, infinities, both
 * kinds of NaN, the ends of the subnormals, the least and the greatest. */
static uint64_t special_value(size_t size)
{
    static const unsigned run_lengths[] = {0, 0, 5, 6, 8, 9, 11, 12, 63};
    uint64_t choice = random_next(&seed);
    uint64_t ones = ~(UINT64_MAX >> run_lengths[(choice >> 8) % LENGTH_OF(run_lengths)]) >> 1;
    uint64_t sign = (choice & 1) << 63;

    return ((sign | ones) >> (64 - 8 * size)) + (choice >> 32) % 3 - 1;
}

/* Values near each other make sums that must be rounded, which random exponents seldom do. */
static void fill(const struct trial *trial)
{
    size_t size = type_size(trial->type);

    for (size_t offset = 0; offset < trial->count * size; offset += size) {
        uint64_t choice = random_next(&seed);
        uint64_t left = choice & 1 ? special_value(size) : random_next(&seed);
        uint64_t right = choice & 2 ? special_value(size) : random_next(&seed);

        if ((choice & 6) == 0)
            right = left ^ right >> (68 - 8 * size);

        memcpy(address_of(trial, LEFT) + offset, &left, size);
        memcpy(address_of(trial, RIGHT) + offset, &right, size);
    }
}

/* Against the first guard page, against the second, or at any alignment. */
static void place(struct trial *trial, unsigned placement)
{
    for (int buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        if (placement == 0)
            trial->offsets[buffer] = 0;
        else if (placement == 1)
            trial->offsets[buffer] = ARENA_BYTES - trial->count * type_size(trial->type);
        else
            trial->offsets[buffer] = GUARD_BYTES + random_next(&seed) % 64;
    }
}

static void compare_tails(struct trial trial)
{
    size_t size = element_size(&trial);

    for (size_t tail = 0; tail * size <= LONGEST_TAIL_TEST; tail++) {
        for (unsigned variant = 0; variant < 3 * OUTPUT_CHOICES; variant++) {
            /* Long ones are slow to check, so their variants take turns. */
            bool is_long = tail % 3 == 0 && variant == tail / 3 % (3 * OUTPUT_CHOICES);

            trial.count = tail + (is_long ? PREFETCHED_BYTES / size : 0);
            trial.out = (enum buffer)(variant % OUTPUT_CHOICES);
            trial.divisor = divisors[random_next(&seed) % LENGTH_OF(divisors)];
            trial.factor = factors[random_next(&seed) % LENGTH_OF(factors)];
            place(&trial, variant / OUTPUT_CHOICES);
            fill(&trial);
            run(&trial);
        }
    }
}

/* `echo` is `trial->out` for none. */
static void run_delivery(const struct trial *trial, enum buffer echo, bool streams)
{
    static uint8_t expected[ARENA_BYTES];
    size_t bytes = trial->count * type_size(trial->type);
    struct trial echoed = *trial;

    echoed.out = echo;
    scalar->combine[trial->type][trial->op](expected, address_of(trial, LEFT), address_of(trial, RIGHT),
                                            trial->count);
    set_guards(trial, bytes);
    set_guards(&echoed, bytes);
    set->deliver[trial->type][trial->op](
        address_of(trial, trial->out), echo == trial->out ? NULL : address_of(trial, echo),
        address_of(trial, LEFT), address_of(trial, RIGHT), trial->count, streams);
    streams_drain();

    require(memcmp(address_of(trial, trial->out), expected, bytes) == 0, trial, "delivers other bits");
    require(memcmp(address_of(trial, echo), expected, bytes) == 0, &echoed, "echoes other bits");
    require_guards(trial, bytes);
    require_guards(&echoed, bytes);
}

static void compare_deliveries(struct trial trial)
{
    size_t size = element_size(&trial);

    for (size_t tail = 0; tail * size <= LONGEST_TAIL_TEST; tail++) {
        for (unsigned variant = 0; variant < 4; variant++) {
            uint64_t choice = random_next(&seed);

            trial.count = tail + (choice % 16 ? 0 : PREFETCHED_BYTES / size);
            trial.out = (enum buffer)((choice >> 8) % OUTPUT_CHOICES);
            place(&trial, (choice >> 16) % 4);
            fill(&trial);
            run_delivery(&trial, (enum buffer)((choice >> 24) % BUFFER_COUNT), variant % 2);
        }
    }
}

/* The left operand takes all 65,536 patterns of a 16-bit type. With the right, it makes every pair of bytes.
 */
static void enumerate(const struct trial *trial, size_t round)
{
    size_t size = type_size(trial->type);

    for (size_t i = 0; i < PATTERNS; i++) {
        size_t right = size == 1 ? i >> 8 : i + round * 0x0833;

        memcpy(arenas[LEFT] + i * size, &i, size);
        if (round % 2 == 0)
            memcpy(arenas[RIGHT] + i * size, &right, size);
    }
}

static void compare_long_buffers(struct trial trial)
{
    size_t size = element_size(&trial);
    size_t rounds = trial.op == PLAIT_AVG || trial.op == PLAIT_SCALED_SUM ? LENGTH_OF(divisors) : 4;

    trial.count = smaller(PATTERNS, ARENA_BYTES / size);
    for (size_t round = 0; round < rounds; round++) {
        trial.divisor = divisors[round];
        trial.factor = factors[round % LENGTH_OF(factors)];
        fill(&trial);
        if (size <= 2)
            enumerate(&trial, round);
        run(&trial);
    }
}

static void run_conversion(const struct trial *trial, convert_fn *tested, convert_fn *reference,
                           size_t out_size)
{
    static uint8_t expected[ARENA_BYTES];
    size_t bytes = trial->count * out_size;

    reference(expected, address_of(trial, LEFT), trial->count);
    set_guards(trial, bytes);
    tested(address_of(trial, OUT), address_of(trial, LEFT), trial->count);
    require(memcmp(address_of(trial, OUT), expected, bytes) == 0, trial, "converts unlike the scalar set");
    require_guards(trial, bytes);
}

static void compare_conversion_tails(plait_type from, plait_type to, convert_fn *tested,
                                     convert_fn *reference)
{
    for (size_t tail = 0; tail <= LONGEST_TAIL_TEST; tail++) {
        for (unsigned placement = 0; placement < 4; placement++) {
            struct trial trial = {.type = from, .count = tail / 2 + tail % 2 * PREFETCHED_BYTES / 2};
            struct trial output = {.type = to, .count = trial.count};

            place(&trial, placement);
            place(&output, placement);
            trial.offsets[OUT] = output.offsets[OUT];
            fill(&trial);
            run_conversion(&trial, tested, reference, type_size(to));
        }
    }
}

/* Widens every pattern, and narrows it again with nothing, or just about half a step, added. */
static void compare_conversions(plait_type type)
{
    uint32_t half_step = type == PLAIT_F16 ? 1 << 12 : 1 << 15;
    const uint32_t additions[] = {0, half_step - 1, half_step, half_step + 1};
    struct trial trial = {.type = type, .count = PATTERNS / 2};

    compare_conversion_tails(type, PLAIT_F32, set->widen[type], scalar->widen[type]);
    compare_conversion_tails(PLAIT_F32, type, set->narrow[type], scalar->narrow[type]);

    for (size_t round = 0; round < 2 * LENGTH_OF(additions); round++) {
        for (size_t i = 0; i < trial.count; i++)
            ((uint16_t *)arenas[LEFT])[i] = (uint16_t)(round % 2 * trial.count + i);
        run_conversion(&trial, set->widen[type], scalar->widen[type], sizeof(float));

        for (size_t i = 0; i < trial.count; i++)
            ((uint32_t *)arenas[LEFT])[i] = ((uint32_t *)arenas[OUT])[i] + additions[round / 2];
        run_conversion(&trial, set->narrow[type], scalar->narrow[type], type_size(type));
    }
}

static void check_known_results(void)
{
    for (size_t i = 0; i < LENGTH_OF(known_results); i++) {
        const struct known_result *row = &known_results[i];
        struct trial trial = {.type = row->type, .op = row->op, .count = 1};

        require(known_result_compute(set, row, false) == row->result, &trial, "misses a known result");
        require(known_result_compute(set, row, true) == row->result, &trial, "depends on the order");
    }
}

/* The cell is LEFT. `refill` goes into it, and is OUT for nothing. */
static void run_relay(const struct trial *trial, enum buffer refill, bool streams)
{
    static uint8_t held[ARENA_BYTES];
    struct trial cell = *trial;

    cell.out = LEFT;
    memcpy(held, address_of(trial, LEFT), trial->count);
    set_guards(trial, trial->count);
    set_guards(&cell, trial->count);
    set->relay(address_of(trial, OUT), address_of(trial, LEFT),
               refill == OUT ? NULL : address_of(trial, refill), trial->count, streams);
    streams_drain();

    require(memcmp(address_of(trial, OUT), held, trial->count) == 0, trial, "relay changed the bytes");
    require(
        memcmp(address_of(trial, LEFT), refill == RIGHT ? address_of(trial, RIGHT) : held, trial->count) == 0,
        &cell, "relay left the wrong bytes in the cell");
    require_guards(trial, trial->count);
    require_guards(&cell, trial->count);
}

static void check_copies(void)
{
    static const enum buffer refills[] = {OUT, LEFT, RIGHT};
    struct trial trial = {.type = PLAIT_U8};

    for (size_t tail = 0; tail <= 2 * LONGEST_TAIL_TEST; tail++) {
        trial.count = tail / 2 + tail % 2 * PREFETCHED_BYTES;
        for (unsigned placement = 0; placement < 16; placement++) {
            place(&trial, placement);
            fill(&trial);
            set_guards(&trial, trial.count);

            set->copy(address_of(&trial, OUT), address_of(&trial, LEFT), trial.count);
            require(memcmp(address_of(&trial, OUT), address_of(&trial, LEFT), trial.count) == 0, &trial,
                    "copy changed the bytes");
            require_guards(&trial, trial.count);

            memset(address_of(&trial, OUT), 0, trial.count);
            run_relay(&trial, refills[(placement + tail / 2) % LENGTH_OF(refills)],
                      (placement + tail / 2) % 2);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: compare_set scalar|avx2|avx512|neon\n", stderr);
        return EXIT_FAILURE;
    }

    scalar = reduce_kernels_named("scalar");
    set = reduce_kernels_named(argv[1]);
    if (!set) {
        printf("Not run: this CPU lacks %s.\n", argv[1]);
        return EXIT_SKIPPED;
    }

    for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
        arenas[buffer] = arena_create();

    check_known_results();
    check_copies();
    compare_conversions(PLAIT_F16);
    compare_conversions(PLAIT_BF16);
    for (int kernel = 0; kernel < TYPE_COUNT * OP_COUNT; kernel++) {
        struct trial trial = {.type = (plait_type)(kernel / OP_COUNT), .op = (plait_op)(kernel % OP_COUNT)};

        if (scalar->combine[trial.type][trial.op]) {
            compare_tails(trial);
            compare_deliveries(trial);
            compare_long_buffers(trial);
        }
    }

    printf("%s gives the scalar set's bits.\n", set->name);
    return EXIT_SUCCESS;
}
