#include "coll/operands.h"

/* Elements that lie together in the caller's memory. */
struct run {
    const char *send;
    char *recv;
    size_t count;
};

/* The first that ends after `element`, which must exist. */
static const struct bucket *find_bucket(const struct collective *collective, size_t element)
{
    size_t low = 0;

    for (size_t high = collective->bucket_count - 1; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (collective->buckets[middle].end > element)
            high = middle;
        else
            low = middle + 1;
    }
    return &collective->buckets[low];
}

static size_t start_of(const struct collective *collective, const struct bucket *bucket)
{
    return bucket == collective->buckets ? 0 : bucket[-1].end;
}

const struct bucket *bucket_holding(const struct collective *collective, struct range range, size_t *offset)
{
    const struct bucket *bucket = find_bucket(collective, range.start >> collective->shift);

    *offset = range.start - (start_of(collective, bucket) << collective->shift);
    return range.start + range.length <= bucket->end << collective->shift ? bucket : NULL;
}

/* As much of the range as lies together. */
static struct run find_run(const struct collective *collective, struct range range, bool is_input)
{
    size_t first = range.start >> collective->shift;
    size_t count = range.length >> collective->shift;
    struct bucket whole = {collective->send, collective->recv, first + count};
    const struct bucket *bucket = collective->buckets ? find_bucket(collective, first) : &whole;
    size_t offset = (first - (collective->buckets ? start_of(collective, bucket) : 0)) *
                    type_size(collective->signature.type);

    return (struct run){.send = is_input ? bucket->send + offset : NULL,
                        .recv = is_input ? NULL : bucket->recv + offset,
                        .count = smaller(count, bucket->end - first)};
}

static size_t pass_over(struct range *range, size_t bytes)
{
    range->start += bytes;
    range->length -= bytes;
    return bytes;
}

void input_load(const struct collective *collective, char *out, struct range range)
{
    const struct reduce_kernels *kernels = kernels_of(collective);

    while (range.length) {
        struct run run = find_run(collective, range, true);

        if (collective->working_type != collective->signature.type) {
            kernels->widen[collective->signature.type](out, run.send, run.count);
            run.send = out;
        }
        if (collective->signature.op == PLAIT_SCALED_SUM)
            kernels->scale[collective->working_type](out, run.send, run.count, collective->scale);
        else if (run.send != out)
            kernels->copy(out, run.send, run.count << collective->shift);
        out += pass_over(&range, run.count << collective->shift);
    }
}

void output_store(const struct collective *collective, const char *result, struct range range)
{
    const struct reduce_kernels *kernels = kernels_of(collective);
    struct range window = output_window(collective);
    size_t start = larger(range.start, window.start);
    size_t end = smaller(range.start + range.length, window.start + window.length);

    if (start >= end)
        return;

    result += start - range.start;
    for (range = (struct range){start - window.start, end - start}; range.length;) {
        struct run run = find_run(collective, range, false);

        if (collective->working_type != collective->signature.type)
            kernels->narrow[collective->signature.type](run.recv, result, run.count);
        else
            kernels->copy(run.recv, result, run.count << collective->shift);
        result += pass_over(&range, run.count << collective->shift);
    }
}

void output_load(const struct collective *collective, char *out, struct range range)
{
    while (range.length) {
        struct run run = find_run(collective, range, false);

        kernels_of(collective)->copy(out, run.recv, run.count << collective->shift);
        out += pass_over(&range, run.count << collective->shift);
    }
}
