#include "lib/reduce/reduce.h"

size_t plait_type_size(plait_type type)
{
    return type_size(type);
}

const char *type_name(plait_type type)
{
    static const char *const names[TYPE_COUNT] = {
        [PLAIT_I8] = "int8",     [PLAIT_U8] = "uint8",    [PLAIT_I32] = "int32",   [PLAIT_U32] = "uint32",
        [PLAIT_I64] = "int64",   [PLAIT_U64] = "uint64",  [PLAIT_F16] = "float16", [PLAIT_BF16] = "bfloat16",
        [PLAIT_F32] = "float32", [PLAIT_F64] = "float64",
    };

    return (unsigned)type < TYPE_COUNT ? names[type] : "unknown";
}

const char *op_name(plait_op op)
{
    static const char *const names[OP_COUNT] = {
        [PLAIT_SUM] = "sum", [PLAIT_PROD] = "prod", [PLAIT_MIN] = "min",
        [PLAIT_MAX] = "max", [PLAIT_AVG] = "avg",   [PLAIT_BAND] = "band",
        [PLAIT_BOR] = "bor", [PLAIT_BXOR] = "bxor", [PLAIT_SCALED_SUM] = "scaled_sum",
    };

    return (unsigned)op < OP_COUNT ? names[op] : "unknown";
}
