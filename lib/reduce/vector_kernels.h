/* The loops that run the vector operations over buffers. Each instruction set's file includes this once. */
#ifndef PLAIT_REDUCE_VECTOR_KERNELS_H
#define PLAIT_REDUCE_VECTOR_KERNELS_H

#include "lib/base/numbers.h"
#include "lib/reduce/vector_operations.h"

enum {
    LINE_BYTES = 64,
    /* Memory's latency, at the rate at which one core reads it. */
    FETCH_DISTANCE = 2048
};

/* The CPU's own prefetcher stops at each page. Even an input is fetched for writing: a shared buffer's reader
 * fills it next, and would otherwise have to go to the other core a second time. */
VECTOR_INLINE void fetch(const char *place)
{
    __builtin_prefetch(place, 1);
}

VECTOR_INLINE void copy_line(char *to, const char *from)
{
#pragma GCC unroll 4
    for (size_t offset = 0; offset < LINE_BYTES; offset += VECTOR_BYTES)
        store(to + offset, load(from + offset));
}

/* The first and last vectors may overlap their neighbours, which lets the rest be stored aligned and leaves
 * no tail. They are read first and written last, since `out` may be an input. */
__attribute__((always_inline)) VECTOR_INLINE void combine_all(char *out, const char *left, const char *right,
                                                              size_t count, size_t size,
                                                              vector (*operation)(vector, vector))
{
    size_t bytes = count * size;

    if (bytes < VECTOR_BYTES) {
        store_part(out, operation(load_part(left, bytes), load_part(right, bytes)), bytes);
        return;
    }

    size_t end = bytes - VECTOR_BYTES;
    size_t offset = round_down(VECTOR_BYTES - (uintptr_t)out % VECTOR_BYTES, size);
    vector first = operation(load(left), load(right));
    vector last = operation(load(left + end), load(right + end));

    for (; offset + FETCH_DISTANCE < end; offset += LINE_BYTES) {
        fetch(left + offset + FETCH_DISTANCE);
        fetch(right + offset + FETCH_DISTANCE);
        fetch(out + offset + FETCH_DISTANCE);
#pragma GCC unroll 4
        for (size_t part = offset; part < offset + LINE_BYTES; part += VECTOR_BYTES)
            store(out + part, operation(load(left + part), load(right + part)));
    }
    for (; offset < end; offset += VECTOR_BYTES)
        store(out + offset, operation(load(left + offset), load(right + offset)));

    store(out, first);
    store(out + end, last);
}

/* The whole elements before `out`'s first whole line. */
static inline size_t head_of(const char *out, size_t bytes, size_t size)
{
    return smaller(round_down(-(uintptr_t)out % LINE_BYTES, size), bytes);
}

VECTOR_INLINE void put(char *to, vector value, bool streams)
{
    if (streams)
        stream(to, value);
    else
        store(to, value);
}

/* Only data that is too large for the caches gains by it. */
VECTOR_INLINE void fetch_if(bool streams, const char *place)
{
    if (streams)
        __builtin_prefetch(place + FETCH_DISTANCE);
}

/* The bytes on either side of the whole lines go through `kernel`. */
__attribute__((always_inline)) VECTOR_INLINE void
deliver_all(char *out, char *echo, const char *left, const char *right, size_t count, bool streams,
            size_t size, vector (*operation)(vector, vector), reduce_fn *kernel)
{
    size_t bytes = count * size;
    size_t head = head_of(out, bytes, size);
    size_t end = head + round_down(bytes - head, LINE_BYTES);

    streams &= (uintptr_t)out % size == 0;
    kernel(out, left, right, head / size);
    kernel(out + end, left + end, right + end, (bytes - end) / size);
    if (echo) {
        memcpy(echo, out, head);
        memcpy(echo + end, out + end, bytes - end);
    }

    for (size_t offset = head; offset < end; offset += VECTOR_BYTES) {
        vector result = operation(load(left + offset), load(right + offset));

        fetch_if(streams, left + offset);
        put(out + offset, result, streams);
        if (echo)
            store(echo + offset, result);
    }
}

__attribute__((always_inline)) VECTOR_INLINE void divide_all(char *data, size_t bytes, uint32_t divisor,
                                                             vector (*division)(vector, uint32_t))
{
    for (; bytes >= VECTOR_BYTES; bytes -= VECTOR_BYTES, data += VECTOR_BYTES)
        store(data, division(load(data), divisor));

    if (bytes > 0)
        store_part(data, division(load_part(data, bytes), divisor), bytes);
}

__attribute__((always_inline)) VECTOR_INLINE void scale_all(char *out, const char *in, size_t bytes,
                                                            double factor, vector (*scaling)(vector, double))
{
    for (; bytes >= VECTOR_BYTES; bytes -= VECTOR_BYTES, out += VECTOR_BYTES, in += VECTOR_BYTES) {
        if (bytes > FETCH_DISTANCE) {
            fetch(in + FETCH_DISTANCE);
            fetch(out + FETCH_DISTANCE);
        }
        store(out, scaling(load(in), factor));
    }

    if (bytes > 0)
        store_part(out, scaling(load_part(in, bytes), factor), bytes);
}

/* The last elements go through whole vectors on the stack, since a partial load would reorder them. */
__attribute__((always_inline)) VECTOR_INLINE void convert_all(char *out, size_t out_size, const char *in,
                                                              size_t in_size, size_t count,
                                                              void (*conversion)(char *, const char *))
{
    size_t lanes = VECTOR_BYTES / sizeof(uint16_t);

    for (; count >= lanes; count -= lanes, out += lanes * out_size, in += lanes * in_size) {
        if (count * sizeof(uint16_t) > FETCH_DISTANCE) {
            fetch(in + FETCH_DISTANCE);
            fetch(out + FETCH_DISTANCE);
        }
        conversion(out, in);
    }

    if (count > 0) {
        char rest[2 * VECTOR_BYTES] = {0};
        char converted[2 * VECTOR_BYTES];

        memcpy(rest, in, count * in_size);
        conversion(converted, rest);
        memcpy(out, converted, count * out_size);
    }
}

#define DEFINE_COMBINE_KERNEL(operation, bits)                                                               \
    __attribute__((flatten, noinline)) static TARGET void operation##_kernel(                                \
        void *out, const void *left, const void *right, size_t count)                                        \
    {                                                                                                        \
        combine_all(out, left, right, count, (bits) / 8, operation);                                         \
    }                                                                                                        \
    __attribute__((flatten)) static TARGET void operation##_delivery(                                        \
        void *out, void *echo, const void *left, const void *right, size_t count, bool streams)              \
    {                                                                                                        \
        deliver_all(out, echo, left, right, count, streams, (bits) / 8, operation, operation##_kernel);      \
    }

#define DEFINE_DIVIDE_KERNEL(division, bits)                                                                 \
    __attribute__((flatten)) static TARGET void division##_kernel(void *data, size_t count,                  \
                                                                  uint32_t divisor)                          \
    {                                                                                                        \
        divide_all(data, (bits) / 8 * count, divisor, division);                                             \
    }

#define DEFINE_SCALE_KERNEL(scaling, bits)                                                                   \
    __attribute__((flatten)) static TARGET void scaling##_kernel(void *out, const void *in, size_t count,    \
                                                                 double factor)                              \
    {                                                                                                        \
        scale_all(out, in, (bits) / 8 * count, factor, scaling);                                             \
    }

#define DEFINE_CONVERT_KERNEL(conversion, out_bits, in_bits)                                                 \
    __attribute__((flatten)) static TARGET void conversion##_kernel(void *out, const void *in, size_t count) \
    {                                                                                                        \
        convert_all(out, (out_bits) / 8, in, (in_bits) / 8, count, conversion);                              \
    }

EVERY_OPERATION(DEFINE_COMBINE_KERNEL)
EVERY_DIVISION(DEFINE_DIVIDE_KERNEL)
EVERY_SCALING(DEFINE_SCALE_KERNEL)
DEFINE_CONVERT_KERNEL(widen_f16, 32, 16)
DEFINE_CONVERT_KERNEL(widen_bf16, 32, 16)
DEFINE_CONVERT_KERNEL(narrow_f16, 16, 32)
DEFINE_CONVERT_KERNEL(narrow_bf16, 16, 32)

static TARGET void copy(void *out, const void *in, size_t bytes)
{
    char *to = out;
    const char *from = in;

    if (bytes < 2 * FETCH_DISTANCE) {
        memcpy(to, from, bytes);
        return;
    }

    size_t end = bytes - LINE_BYTES;

    copy_line(to, from);
    for (size_t offset = LINE_BYTES - (uintptr_t)to % LINE_BYTES; offset < end; offset += LINE_BYTES) {
        if (offset + FETCH_DISTANCE < bytes) {
            fetch(from + offset + FETCH_DISTANCE);
            fetch(to + offset + FETCH_DISTANCE);
        }
        copy_line(to + offset, from + offset);
    }
    copy_line(to + end, from + end);
}

static TARGET void relay(void *out, void *cell, const void *in, size_t bytes, bool streams)
{
    char *to = out;
    char *through = cell;
    const char *from = in;
    size_t head = head_of(to, bytes, 1);
    size_t end = head + round_down(bytes - head, LINE_BYTES);

    memcpy(to, through, head);
    memcpy(to + end, through + end, bytes - end);
    if (from && from != through) {
        memcpy(through, from, head);
        memcpy(through + end, from + end, bytes - end);
    }

    for (size_t offset = head; offset < end; offset += VECTOR_BYTES) {
        put(to + offset, load(through + offset), streams);
        if (from) {
            fetch_if(streams, from + offset);
            store(through + offset, load(from + offset));
        }
    }
}

#endif
