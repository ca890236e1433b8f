#include "bench/collective/values.h"

/* The most ranks that take part in a slot. */
enum {
    FLOAT_FACTORS = 5, /* 3^5 fits bfloat16's fraction, and 6^5 fits half's range. */
    CONTENDERS = 16,   /* More would drive an 8-bit minimum or maximum to the end of its range. */
    MASKS = 6          /* More would clear or set every bit. */
};

enum {
    TERM_VALUES = 8 /* The fewest magnitudes that a term of a bounded sum is drawn from. */
};

/* One rank's lot in one slot. */
struct draw {
    uint64_t bits;
    uint64_t place; /* From 0 to ranks - 1. The lowest take part. */
};

/* The finalizer of SplitMix64. */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

uint64_t scramble(uint64_t first, uint64_t second)
{
    return mix(mix(first + UINT64_C(0x9e3779b97f4a7c15)) + second);
}

static struct draw draw_of(const struct problem *problem, int rank, size_t slot)
{
    uint64_t seed = scramble(problem->run, slot);

    return (struct draw){scramble(seed, (uint64_t)rank),
                         (seed / 2 + (uint64_t)rank) % (uint64_t)problem->ranks};
}

/* The type holds every whole number up to this exactly, and so does an int64_t. */
static int64_t exact_limit(const struct element_type *type)
{
    if (type->precision)
        return INT64_C(1) << type->precision;
    return (int64_t)(UINT64_MAX >> (64 - type->bits + (type->is_signed || type->bits == 64)));
}

static int64_t with_sign(const struct element_type *type, struct draw draw, int64_t magnitude)
{
    return type->is_signed && draw.bits % 2 ? -magnitude : magnitude;
}

/* No subset of the terms adds up to more than the type holds exactly. */
static int64_t bounded_term(const struct problem *problem, struct draw draw)
{
    uint64_t limit = (uint64_t)exact_limit(problem->type);
    uint64_t terms = limit / TERM_VALUES;

    if (terms > (uint64_t)problem->ranks)
        terms = (uint64_t)problem->ranks;
    if (draw.place >= terms)
        return 0;
    return with_sign(problem->type, draw, (int64_t)(1 + draw.bits / 2 % (limit / terms)));
}

static int64_t float_factor(const struct element_type *type, struct draw draw)
{
    static const int64_t factors[] = {2, 3, 4, 6};

    return with_sign(type, draw, draw.place < FLOAT_FACTORS ? factors[draw.bits / 2 % 4] : 1);
}

static int64_t contender(const struct problem *problem, struct draw draw)
{
    const struct element_type *type = problem->type;
    int64_t limit = exact_limit(type);

    if (draw.place >= CONTENDERS && problem->op->id == PLAIT_MIN)
        return limit;
    if (draw.place >= CONTENDERS)
        return type->is_signed ? -limit : 0;
    if (!type->is_signed)
        return (int64_t)(draw.bits >> (64 - type->bits));
    return with_sign(type, draw, (int64_t)(1 + draw.bits / 2 % (uint64_t)limit));
}

static uint64_t sparse_mask(struct draw draw)
{
    return draw.place < MASKS ? draw.bits & mix(draw.bits) : 0;
}

/* Every input is a whole number once it is scaled, a float's too. Integer sums and products wrap around. */
static int64_t input_of(const struct problem *problem, int rank, size_t slot)
{
    struct draw draw = draw_of(problem, rank, slot);
    bool is_float = problem->type->precision;

    switch (problem->op->id) {
    case PLAIT_SUM:
        return is_float ? bounded_term(problem, draw) : (int64_t)draw.bits;
    case PLAIT_AVG:
    case PLAIT_SCALED_SUM:
        return bounded_term(problem, draw);
    case PLAIT_PROD:
        return is_float ? float_factor(problem->type, draw) : (int64_t)(draw.bits | 1);
    case PLAIT_MIN:
    case PLAIT_MAX:
        return contender(problem, draw);
    case PLAIT_BAND:
        return (int64_t)~sparse_mask(draw);
    case PLAIT_BOR:
        return (int64_t)sparse_mask(draw);
    default:
        return (int64_t)draw.bits;
    }
}

static int64_t combine(const struct problem *problem, int64_t left, int64_t right)
{
    bool left_is_less = problem->type->is_signed ? left < right : (uint64_t)left < (uint64_t)right;

    switch (problem->op->id) {
    case PLAIT_SUM:
    case PLAIT_AVG:
    case PLAIT_SCALED_SUM:
        return (int64_t)((uint64_t)left + (uint64_t)right);
    case PLAIT_PROD:
        return (int64_t)((uint64_t)left * (uint64_t)right);
    case PLAIT_MIN:
        return left_is_less ? left : right;
    case PLAIT_MAX:
        return left_is_less ? right : left;
    case PLAIT_BAND:
        return left & right;
    case PLAIT_BOR:
        return left | right;
    default:
        return left ^ right;
    }
}

static uint64_t element_of(const struct element_type *type, int64_t number)
{
    return type->precision ? float_bits(type, (double)number) : (uint64_t)number;
}

/* The narrow floats divide in float32, as in the library. */
static uint64_t average_of(const struct problem *problem, int64_t sum)
{
    const struct element_type *type = problem->type;

    if (!type->precision)
        return (uint64_t)(sum / problem->ranks);
    if (type->id == PLAIT_F64)
        return float_bits(type, (double)sum / problem->ranks);
    return float_bits(type, (float)sum / (float)problem->ranks);
}

double scale_of_rank(int rank)
{
    static const double scales[] = {2, 0.25, -0.5};

    return scales[rank % 3];
}

uint64_t value_of_rank(const struct problem *problem, int rank, size_t slot)
{
    if (!problem->op)
        return draw_of(problem, rank, slot).bits;
    if (problem->op->id == PLAIT_SCALED_SUM)
        return float_bits(problem->type, (double)input_of(problem, rank, slot) / scale_of_rank(rank));
    return element_of(problem->type, input_of(problem, rank, slot));
}

uint64_t value_of_reduction(const struct problem *problem, size_t slot)
{
    int64_t result = input_of(problem, 0, slot);

    for (int rank = 1; rank < problem->ranks; rank++)
        result = combine(problem, result, input_of(problem, rank, slot));
    return problem->op->id == PLAIT_AVG ? average_of(problem, result) : element_of(problem->type, result);
}
