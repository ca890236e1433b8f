/* Which addresses are registered as GPU memory. */
#include "runtime/gpu.h"

#include <string.h>

/* How many spans start below `address`. */
static size_t count_below(const struct runtime *runtime, uintptr_t address)
{
    size_t low = 0;
    size_t high = runtime->gpu_span_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (runtime->gpu_spans[middle].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void measure_reach(struct runtime *runtime)
{
    uintptr_t reach = 0;

    for (size_t index = 0; index < runtime->gpu_span_count; index++)
        runtime->gpu_spans[index].reach = reach = larger(reach, runtime->gpu_spans[index].end);
}

plait_status gpu_spans_add(struct runtime *runtime, const struct region *region)
{
    uintptr_t start = (uintptr_t)region->base;

    runtime_enter(runtime);

    size_t place = count_below(runtime, start);
    struct gpu_span *spans = reallocarray(runtime->gpu_spans, runtime->gpu_span_count + 1, sizeof *spans);

    if (spans) {
        memmove(spans + place + 1, spans + place, (runtime->gpu_span_count++ - place) * sizeof *spans);
        spans[place] = (struct gpu_span){.start = start, .end = start + region->size};
        runtime->gpu_spans = spans;
        measure_reach(runtime);
    }
    runtime_leave(runtime);
    return spans ? PLAIT_OK : fail_out_of_memory();
}

void gpu_spans_remove(struct runtime *runtime, const struct region *region)
{
    uintptr_t start = (uintptr_t)region->base;

    runtime_enter(runtime);

    struct gpu_span *spans = runtime->gpu_spans;
    size_t place = count_below(runtime, start);

    while (spans[place].end != start + region->size)
        place++;
    memmove(spans + place, spans + place + 1, (--runtime->gpu_span_count - place) * sizeof *spans);
    measure_reach(runtime);
    if (!runtime->gpu_span_count) {
        free(spans);
        runtime->gpu_spans = NULL;
    }
    runtime_leave(runtime);
}

bool gpu_spans_meet(const struct runtime *runtime, uintptr_t start, size_t bytes)
{
    size_t before = bytes ? count_below(runtime, start + bytes) : 0;

    return before && runtime->gpu_spans[before - 1].reach > start;
}
