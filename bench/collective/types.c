#include "bench/collective/types.h"

#include <math.h>
#include <strings.h>

const struct element_type element_types[] = {
    {"int8", NULL, "i8", PLAIT_I8, 8, true, 0},
    {"uint8", NULL, "u8", PLAIT_U8, 8, false, 0},
    {"int32", NULL, "i32", PLAIT_I32, 32, true, 0},
    {"uint32", NULL, "u32", PLAIT_U32, 32, false, 0},
    {"int64", NULL, "i64", PLAIT_I64, 64, true, 0},
    {"uint64", NULL, "u64", PLAIT_U64, 64, false, 0},
    {"half", "float16", "f16", PLAIT_F16, 16, true, 11},
    {"float", "float32", "f32", PLAIT_F32, 32, true, 24},
    {"double", "float64", "f64", PLAIT_F64, 64, true, 53},
    {"bfloat16", NULL, "bf16", PLAIT_BF16, 16, true, 8},
    {0},
};

const struct reduction_op reduction_ops[] = {
    {"sum", PLAIT_SUM, false},
    {"prod", PLAIT_PROD, false},
    {"max", PLAIT_MAX, false},
    {"min", PLAIT_MIN, false},
    {"avg", PLAIT_AVG, false},
    {"band", PLAIT_BAND, true},
    {"bor", PLAIT_BOR, true},
    {"bxor", PLAIT_BXOR, true},
    {"mulsum", PLAIT_SCALED_SUM, false},
    {0},
};

const struct element_type *element_type_named(const char *name)
{
    for (const struct element_type *type = element_types; type->name; type++) {
        if (!strcasecmp(name, type->name) || !strcasecmp(name, type->short_name) ||
            (type->alias && !strcasecmp(name, type->alias)))
            return type;
    }
    return NULL;
}

const struct reduction_op *reduction_op_named(const char *name)
{
    for (const struct reduction_op *op = reduction_ops; op->name; op++) {
        if (!strcasecmp(name, op->name))
            return op;
    }
    return NULL;
}

bool op_takes_type(const struct reduction_op *op, const struct element_type *type)
{
    return type->precision ? !op->is_bitwise : op->id != PLAIT_SCALED_SUM;
}

/* Shares nothing with the library's conversions, which it is there to check. */
uint64_t float_bits(const struct element_type *type, double value)
{
    int fraction_bits = type->precision - 1;
    int least_exponent = 2 - (1 << (type->bits - type->precision - 1));
    int exponent = value != 0 && ilogb(value) > least_exponent ? ilogb(value) : least_exponent;
    uint64_t significand = (uint64_t)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
    uint64_t sign = signbit(value) ? UINT64_C(1) << (type->bits - 1) : 0;

    /* The hidden bit, which a subnormal lacks, carries into the exponent. */
    return sign | (((uint64_t)(exponent - least_exponent) << fraction_bits) + significand);
}
