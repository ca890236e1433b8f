/* Tight capacities come from a hidden plan that scatters each device's samples at random. Devices get 2% more
 * room than it uses, links up to twice its use, and nothing may be discarded. */
#include "bench/plan/plan.h"
#include "lib/base/random.h"
#include "tools/plan/plan.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

struct drawing {
    const struct plan_shape *shape;
    uint64_t state;
    uint64_t *loads; /* What the hidden plan processes, by slot and device. */
    int *others;     /* Distances round the ring. The first are those of a device's neighbours. */
    json_t *devices;
    json_t *links;
};

static uint64_t draw_up_to(struct drawing *drawing, uint64_t most)
{
    return random_next(&drawing->state) % (most + 1);
}

/* Adds the next slot's value to the list under `key`. */
static void append(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), value);
}

static void append_cost(struct drawing *drawing, json_t *object, const char *key, double range)
{
    append(object, key, json_real(range * random_fraction(&drawing->state)));
}

static void append_capacity(const struct drawing *drawing, json_t *object, uint64_t capacity)
{
    if (drawing->shape->is_tight)
        append(object, "capacity", json_integer((json_int_t)capacity));
}

static void draw_neighbours(struct drawing *drawing)
{
    const struct plan_shape *shape = drawing->shape;

    assert(shape->neighbours < shape->devices);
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

static void draw_sending(struct drawing *drawing, int from, int slot)
{
    const struct plan_shape *shape = drawing->shape;
    int arrival = slot + (shape->objective == PLAIT_LEAST_COST);
    uint64_t left = 1 + draw_up_to(drawing, 2 * (uint64_t)shape->samples - 2);

    append(json_array_get(drawing->devices, (size_t)from), "samples", json_integer((json_int_t)left));
    for (int i = 0; i < shape->neighbours; i++) {
        json_t *link = json_array_get(drawing->links, (size_t)from * (size_t)shape->neighbours + (size_t)i);
        uint64_t sent = draw_up_to(drawing, 2 * (left - 1) / (uint64_t)(shape->neighbours - i + 1));

        append_capacity(drawing, link, sent + draw_up_to(drawing, sent));
        append_cost(drawing, link, "cost", 1);
        if (arrival < shape->slots) {
            drawing->loads[arrival * shape->devices + (from + drawing->others[i]) % shape->devices] += sent;
            left -= sent;
        }
    }
    drawing->loads[slot * shape->devices + from] += left;
}

static void draw_computing(struct drawing *drawing, int device, int slot)
{
    const struct plan_shape *shape = drawing->shape;
    json_t *object = json_array_get(drawing->devices, (size_t)device);
    uint64_t load = drawing->loads[slot * shape->devices + device];

    /* So scaled, the convex term falls about as fast as the costs rise, near the mean number of samples. */
    append_cost(drawing, object, "error_weight",
                shape->term == PLAIT_TERM_CONVEX ? 2 * pow(shape->samples, 1.5) : 1);
    append_cost(drawing, object, "compute_cost", 1);
    append_capacity(drawing, object, load + (load + 25) / 50);
}

static void draw_device(struct drawing *drawing, int device)
{
    const struct plan_shape *shape = drawing->shape;

    draw_neighbours(drawing);
    json_array_append_new(drawing->devices, json_object());
    for (int i = 0; i < shape->neighbours; i++)
        json_array_append_new(drawing->links, json_pack("{s:i, s:i}", "from", device, "to",
                                                        (device + drawing->others[i]) % shape->devices));
    for (int slot = 0; slot < shape->slots; slot++)
        draw_sending(drawing, device, slot);
}

static json_t *draw_all(struct drawing *drawing)
{
    const struct plan_shape *shape = drawing->shape;

    drawing->devices = json_array();
    drawing->links = json_array();
    for (int i = 0; i < shape->devices; i++)
        drawing->others[i] = i + 1;
    for (int device = 0; device < shape->devices; device++)
        draw_device(drawing, device);
    for (int i = 0; i < shape->devices * shape->slots; i++)
        draw_computing(drawing, i / shape->slots, i % shape->slots);

    return json_pack("{s:i, s:i, s:s, s:s, s:b, s:o, s:o}", "format", PLAN_FILE_FORMAT, "slots", shape->slots,
                     "objective", objective_names[shape->objective], "error_term",
                     error_term_names[shape->term], "allow_discard", !shape->is_tight, "devices",
                     drawing->devices, "links", drawing->links);
}

json_t *draw_problem(const struct plan_shape *shape)
{
    struct drawing drawing = {
        .shape = shape,
        .state = hash_combine(0, (uint64_t)shape->seed),
        .loads = calloc((size_t)shape->devices * (size_t)shape->slots, sizeof *drawing.loads),
        .others = calloc((size_t)shape->devices, sizeof *drawing.others),
    };
    json_t *problem = drawing.loads && drawing.others ? draw_all(&drawing) : NULL;

    free(drawing.loads);
    free(drawing.others);
    return problem;
}
