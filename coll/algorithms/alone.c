/* Any collective on a group of one: the output is the input. */
#include "coll/algorithm.h"

static bool step_vector(const struct collective *collective, struct segment *segment, struct step *out)
{
    (void)collective;
    *out = vector_step(segment, false);
    return segment->index == 0;
}

static bool step_parts(const struct collective *collective, struct segment *segment, struct step *out)
{
    *out = keep_step(collective, segment);
    return segment->index == 0;
}

const struct algorithm alone_reduction = {.takes_vector = true, .plan = plan_usual, .step = step_vector};
const struct algorithm alone_copy = {.plan = plan_usual, .step = step_parts};
