/* Tight capacities come from a hidden plan that scatters each device's samples at random. Devices get 2% more
 * room than it uses, links up to twice its use, and nothing may be discarded. */
#include "bench/plan/plan.h"
#include "lib/base/error.h"
#include "lib/base/random.h"

#include <math.h>
#include <stdlib.h>

struct drawing {
    const struct plan_shape *shape;
    plait_problem *problem;
    uint64_t state;
    uint64_t *loads; /* What the hidden plan processes, by slot and device. */
    int *others;     /* Distances round the ring. The first are those of a device's neighbours. */
};

static double draw_fraction(struct drawing *drawing)
{
    return ldexp((double)(random_next(&drawing->state) >> 11), -53);
}

static uint64_t draw_up_to(struct drawing *drawing, uint64_t most)
{
    return random_next(&drawing->state) % (most + 1);
}

static void draw_neighbours(struct drawing *drawing)
{
    const struct plan_shape *shape = drawing->shape;

    for (int i = 0; i < shape->neighbours; i++) {
        if (shape->is_ring) {
            drawing->others[i] = i % 2 ? shape->devices - 1 - i / 2 : 1 + i / 2;
            continue;
        }

        int pick = i + (int)draw_up_to(drawing, (uint64_t)(shape->devices - 2 - i));
        int distance = drawing->others[pick];

        drawing->others[pick] = drawing->others[i];
        drawing->others[i] = distance;
    }
}

static plait_status draw_sending(struct drawing *drawing, int from, int slot)
{
    const struct plan_shape *shape = drawing->shape;
    int arrival = slot + (shape->objective == PLAIT_LEAST_COST);
    uint64_t left = 1 + draw_up_to(drawing, 2 * (uint64_t)shape->samples - 2);
    plait_status status = plait_problem_set_samples(drawing->problem, from, slot, left);

    for (int i = 0; status == PLAIT_OK && i < shape->neighbours; i++) {
        int to = (from + drawing->others[i]) % shape->devices;
        uint64_t sent = draw_up_to(drawing, 2 * (left - 1) / (uint64_t)(shape->neighbours - i + 1));
        uint64_t capacity = sent + draw_up_to(drawing, sent);

        status = plait_problem_set_link(drawing->problem, from, to, slot, draw_fraction(drawing),
                                        shape->is_tight ? capacity : PLAIT_UNLIMITED);
        if (arrival < shape->slots) {
            drawing->loads[arrival * shape->devices + to] += sent;
            left -= sent;
        }
    }

    drawing->loads[slot * shape->devices + from] += left;
    return status;
}

static plait_status draw_computing(struct drawing *drawing, int device, int slot)
{
    const struct plan_shape *shape = drawing->shape;
    uint64_t load = drawing->loads[slot * shape->devices + device];

    /* So scaled, the convex term falls about as fast as the costs rise, near the mean number of samples. */
    double scale = shape->term == PLAIT_TERM_CONVEX ? 2 * pow(shape->samples, 1.5) : 1;
    plait_status status =
        plait_problem_set_error_weight(drawing->problem, device, slot, scale * draw_fraction(drawing));

    if (status != PLAIT_OK)
        return status;
    return plait_problem_set_compute(drawing->problem, device, slot, draw_fraction(drawing),
                                     shape->is_tight ? load + (load + 25) / 50 : PLAIT_UNLIMITED);
}

static plait_status draw_all(struct drawing *drawing)
{
    const struct plan_shape *shape = drawing->shape;
    int cells = shape->devices * shape->slots;
    plait_status status = plait_problem_set_objective(drawing->problem, shape->objective);

    if (status == PLAIT_OK)
        status = plait_problem_set_error_term(drawing->problem, shape->term);
    if (status == PLAIT_OK)
        status = plait_problem_set_discarding(drawing->problem, !shape->is_tight);

    for (int i = 0; i < shape->devices; i++)
        drawing->others[i] = i + 1;
    for (int i = 0; status == PLAIT_OK && i < cells; i++) {
        if (i % shape->slots == 0)
            draw_neighbours(drawing);
        status = draw_sending(drawing, i / shape->slots, i % shape->slots);
    }
    for (int i = 0; status == PLAIT_OK && i < cells; i++)
        status = draw_computing(drawing, i / shape->slots, i % shape->slots);
    return status;
}

plait_status draw_problem(const struct plan_shape *shape, plait_problem **out)
{
    plait_status status = plait_problem_create(shape->devices, shape->slots, out);

    if (status != PLAIT_OK)
        return status;

    struct drawing drawing = {
        .shape = shape,
        .problem = *out,
        .state = hash_combine(0, (uint64_t)shape->seed),
        .loads = calloc((size_t)shape->devices * (size_t)shape->slots, sizeof *drawing.loads),
        .others = calloc((size_t)shape->devices, sizeof *drawing.others),
    };

    status = drawing.loads && drawing.others ? draw_all(&drawing) : fail_out_of_memory();
    free(drawing.loads);
    free(drawing.others);
    return status;
}
