/* A plan as a table, or as JSON. The devices and slots asked for here exist, so reading cannot fail. */
#include "tools/json.h"
#include "tools/plan/plan.h"
#include "tools/text.h"

#include <inttypes.h>

enum {
    JSON_FORMAT = 1
};

static const struct {
    const char *name;
    plait_plan_count count;
} columns[] = {
    {"kept", PLAIT_SAMPLES_KEPT},           {"sent", PLAIT_SAMPLES_SENT},
    {"discarded", PLAIT_SAMPLES_DISCARDED}, {"received", PLAIT_SAMPLES_RECEIVED},
    {"processed", PLAIT_SAMPLES_PROCESSED},
};

static uint64_t count_of(const plait_plan *plan, int device, int slot, plait_plan_count count)
{
    uint64_t samples = 0;

    plait_plan_samples(plan, device, slot, count, &samples);
    return samples;
}

static double value_of(const plait_plan *plan, int slot, plait_plan_figure figure)
{
    double value = 0;

    plait_plan_value(plan, slot, figure, &value);
    return value;
}

struct transfer {
    int to;
    uint64_t samples;
};

static bool find_transfer(const plait_plan *plan, int device, int slot, size_t index,
                          struct transfer *transfer)
{
    return plait_plan_transfer(plan, device, slot, index, &transfer->to, &transfer->samples) == PLAIT_OK &&
           transfer->to >= 0;
}

static void print_row(const plait_plan *plan, int device, int slot)
{
    struct transfer transfer;

    printf("%4d %6d", slot, device);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        printf(" %9" PRIu64, count_of(plan, device, slot, columns[i].count));
    for (size_t i = 0; find_transfer(plan, device, slot, i, &transfer); i++)
        printf("%s%" PRIu64 " to %d", i ? ", " : "  ", transfer.samples, transfer.to);
    putchar('\n');
}

static void print_totals(const struct problem_file *file, const plait_plan *plan)
{
    printf("%-11s", "all");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        uint64_t total = 0;

        for (int device = 0; device < file->devices; device++)
            total += count_of(plan, device, PLAIT_ALL_SLOTS, columns[i].count);
        printf(" %9" PRIu64, total);
    }
    printf("\n\n");
}

void plan_print_table(const struct problem_file *file, const plait_plan *plan)
{
    printf("slot device");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        printf(" %9s", columns[i].name);
    printf("  transfers\n");

    for (int slot = 0; slot < file->slots; slot++) {
        for (int device = 0; device < file->devices; device++)
            print_row(plan, device, slot);
    }
    print_totals(file, plan);

    if (file->objective == PLAIT_LEAST_COST) {
        printf("Least cost: %.9g (compute %.9g, links %.9g, error %.9g)\n",
               value_of(plan, PLAIT_ALL_SLOTS, PLAIT_COST_TOTAL),
               value_of(plan, PLAIT_ALL_SLOTS, PLAIT_COST_COMPUTE),
               value_of(plan, PLAIT_ALL_SLOTS, PLAIT_COST_LINKS),
               value_of(plan, PLAIT_ALL_SLOTS, PLAIT_COST_ERROR));
        return;
    }
    for (int slot = 0; slot < file->slots; slot++)
        printf("Shortest step in slot %d: %.9g\n", slot, value_of(plan, slot, PLAIT_STEP_TIME));
}

static void add_figures(json_t *object, const plait_plan *plan, int slot)
{
    json_t *cost = json_object();

    document_set_real(cost, "total", value_of(plan, slot, PLAIT_COST_TOTAL));
    document_set_real(cost, "compute", value_of(plan, slot, PLAIT_COST_COMPUTE));
    document_set_real(cost, "links", value_of(plan, slot, PLAIT_COST_LINKS));
    document_set_real(cost, "error", value_of(plan, slot, PLAIT_COST_ERROR));
    json_object_set_new(object, "cost", cost);
    document_set_real(object, "step_time", value_of(plan, slot, PLAIT_STEP_TIME));
}

static json_t *describe_device(const plait_plan *plan, int device, int slot)
{
    json_t *object = json_object();
    json_t *transfers = json_array();
    struct transfer transfer;

    for (size_t i = 0; i < COUNT_OF(columns); i++)
        document_set_integer(object, columns[i].name,
                             (long long)count_of(plan, device, slot, columns[i].count));
    for (size_t i = 0; find_transfer(plan, device, slot, i, &transfer); i++)
        json_array_append_new(
            transfers, json_pack("{s:i, s:I}", "to", transfer.to, "samples", (json_int_t)transfer.samples));
    json_object_set_new(object, "transfers", transfers);
    return object;
}

static json_t *describe_slot(const struct problem_file *file, const plait_plan *plan, int slot)
{
    json_t *object = json_object();
    json_t *devices = json_array();

    add_figures(object, plan, slot);
    for (int device = 0; device < file->devices; device++)
        json_array_append_new(devices, describe_device(plan, device, slot));
    json_object_set_new(object, "devices", devices);
    return object;
}

bool plan_print_json(const struct problem_file *file, const plait_plan *plan)
{
    json_t *report = document_create(JSON_FORMAT);
    json_t *slots = json_array();

    document_set_string(report, "objective", objective_names[file->objective]);
    add_figures(report, plan, PLAIT_ALL_SLOTS);
    for (int slot = 0; slot < file->slots; slot++)
        json_array_append_new(slots, describe_slot(file, plan, slot));
    json_object_set_new(report, "slots", slots);

    bool is_written = document_write(report, stdout);

    json_decref(report);
    return is_written;
}
