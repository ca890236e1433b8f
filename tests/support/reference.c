#include "tests/support/reference.h"

#include "lib/base/numbers.h"
#include "lib/base/random.h"
#include "lib/reduce/formats.h"

/* The product of this many twos fits in a half. */
enum {
    DOUBLING_RANKS = 15
};

static bool is_signed(plait_type type)
{
    return type == PLAIT_I8 || type == PLAIT_I32 || type == PLAIT_I64;
}

/* Cuts a value to the type's width, and extends it again. */
static uint64_t wrap(plait_type type, uint64_t value)
{
    size_t spare = 64 - 8 * plait_type_size(type);

    return is_signed(type) ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

static uint64_t combine_integers(plait_type type, plait_op op, uint64_t left, uint64_t right)
{
    bool is_less = is_signed(type) ? (int64_t)left < (int64_t)right : left < right;

    switch (op) {
    case PLAIT_PROD:
        return left * right;
    case PLAIT_MIN:
        return is_less ? left : right;
    case PLAIT_MAX:
        return is_less ? right : left;
    case PLAIT_BAND:
        return left & right;
    case PLAIT_BOR:
        return left | right;
    case PLAIT_BXOR:
        return left ^ right;
    default:
        return left + right;
    }
}

static uint64_t integer_input(plait_type type, uint64_t place, int rank)
{
    return wrap(type, hash_combine(place, (uint64_t)rank));
}

static uint64_t integer_result(const struct reduction *reduction, uint64_t place)
{
    plait_type type = reduction->type;
    uint64_t result = integer_input(type, place, 0);

    for (int rank = 1; rank < reduction->size; rank++)
        result = wrap(type, combine_integers(type, reduction->op, result, integer_input(type, place, rank)));
    if (reduction->op != PLAIT_AVG)
        return result;
    return is_signed(type) ? (uint64_t)((int64_t)result / reduction->size)
                           : result / (uint64_t)reduction->size;
}

/* A double has so many more bits than a float that rounding twice gives what float32 arithmetic does. */
static double accumulated(plait_type type, double value)
{
    return type == PLAIT_F64 ? value : (float)value;
}

static uint64_t encode(plait_type type, double value)
{
    if (type == PLAIT_F64)
        return f64_encode(value);
    if (type == PLAIT_F32)
        return f32_encode((float)value);
    return type == PLAIT_F16 ? f16_encode((float)value) : bf16_encode((float)value);
}

static double decode(plait_type type, uint64_t bits)
{
    if (type == PLAIT_F64)
        return f64_decode(bits);
    if (type == PLAIT_F32)
        return f32_decode((uint32_t)bits);
    return type == PLAIT_F16 ? f16_decode((uint16_t)bits) : bf16_decode((uint16_t)bits);
}

double reference_scale(const struct reduction *reduction, int rank)
{
    static const double exact[] = {1, 0.5, 2, -1, -0.5};
    uint64_t noise = hash_combine(reduction->salt, (uint64_t)rank);

    return reduction->rounds ? (double)(int64_t)noise / 5e18 : exact[noise % LENGTH_OF(exact)];
}

static uint64_t float_input(const struct reduction *reduction, uint64_t place, int rank)
{
    static const double specials[] = {NAN, INFINITY, -INFINITY, 0};
    plait_type type = reduction->type;
    uint64_t noise = hash_combine(place, (uint64_t)rank);
    double sign = noise >> 63 ? -1 : 1;
    double magnitude = reduction->op == PLAIT_PROD && rank >= DOUBLING_RANKS ? 1 : (double)(1 + noise % 2);

    /* Few places have such values, and there about two ranks do. A lone rank's NaN need not be made
     * canonical. */
    if (place % 8 == 0 && reduction->size > 1 && (noise >> 8) % (uint64_t)reduction->size < 2) {
        double special = specials[noise % LENGTH_OF(specials)];
        uint64_t sign_bit = UINT64_C(1) << (8 * plait_type_size(type) - 1);

        return encode(type, special) | (isnan(special) ? noise >> 32 & (sign_bit | 0x3f) : 0);
    }
    if (place % 32 == 1)
        return encode(type, sign * 0);
    return encode(type, reduction->rounds ? (double)(int64_t)noise / 3e18 : sign * magnitude);
}

static double combine_floats(const struct reduction *reduction, double left, double right)
{
    bool is_less = left < right || (left == right && signbit(left));

    if (isunordered(left, right))
        return NAN;
    if (reduction->op == PLAIT_MIN || reduction->op == PLAIT_MAX)
        return is_less == (reduction->op == PLAIT_MIN) ? left : right;
    return accumulated(reduction->type, reduction->op == PLAIT_PROD ? left * right : left + right);
}

static double float_term(const struct reduction *reduction, uint64_t place, int rank)
{
    plait_type type = reduction->type;
    double value = decode(type, float_input(reduction, place, rank));

    if (reduction->op != PLAIT_SCALED_SUM)
        return value;
    return accumulated(type, value * accumulated(type, reference_scale(reduction, rank)));
}

/* The first ranks combine in pairs until a power of two is left, and those in a balanced tree of neighbours.
 */
static uint64_t float_result(const struct reduction *reduction, uint64_t place)
{
    double values[REFERENCE_RANKS_MOST] = {0};
    int width = 1 << log2_down((uint64_t)reduction->size);

    for (int index = 0, rank = 0; index < width; index++) {
        values[index] = float_term(reduction, place, rank++);
        if (index < reduction->size - width)
            values[index] = combine_floats(reduction, values[index], float_term(reduction, place, rank++));
    }
    for (int step = 1; step < width; step *= 2) {
        for (int index = 0; index < width; index += 2 * step)
            values[index] = combine_floats(reduction, values[index], values[index + step]);
    }
    return encode(reduction->type, reduction->op == PLAIT_AVG ? values[0] / reduction->size : values[0]);
}

uint64_t reference_element(const struct reduction *reduction, uint64_t place, int rank)
{
    if (reduction->type >= PLAIT_F16)
        return rank == EVERY_RANK ? float_result(reduction, place) : float_input(reduction, place, rank);
    return rank == EVERY_RANK ? integer_result(reduction, place)
                              : integer_input(reduction->type, place, rank);
}
