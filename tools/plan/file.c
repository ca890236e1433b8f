/* The problem file. docs/planner.md describes it. */
#include "tools/plan/fields.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    FORMAT,
    SLOTS,
    OBJECTIVE,
    ERROR_TERM,
    ALLOW_DISCARD,
    DEVICES,
    LINKS,
};

enum {
    SAMPLES,
    COMPUTE_COST,
    COMPUTE_CAPACITY,
    ERROR_WEIGHT,
};

enum {
    FROM,
    TO,
    LINK_COST,
    LINK_CAPACITY,
    BOTH_WAYS,
};

static const char *const file_keys[] = {"format",        "slots",   "objective", "error_term",
                                        "allow_discard", "devices", "links",     NULL};
static const char *const device_keys[] = {"samples", "compute_cost", "capacity", "error_weight", NULL};
static const char *const link_keys[] = {"from", "to", "cost", "capacity", "both_ways", NULL};

const char *const objective_names[] = {"least_cost", "shortest_step", NULL};
const char *const error_term_names[] = {"linear", "convex", NULL};

static void check(struct fields *fields, plait_status status)
{
    if (status != PLAIT_OK)
        fields_fail(fields, -1, ": %s", plait_last_error());
}

static struct fields open_item(const struct fields *top, int list, size_t index, const char *const *keys)
{
    struct fields fields = {.error = top->error};

    snprintf(fields.place, sizeof fields.place, "%s[%zu]", top->keys[list], index);
    fields_open(&fields, json_array_get(top->values[list], index), keys);
    return fields;
}

static void read_device(const struct fields *top, struct problem_file *file, int device, bool needs_weight)
{
    struct fields fields = open_item(top, DEVICES, (size_t)device, device_keys);

    fields_require(&fields, SAMPLES);
    fields_require(&fields, COMPUTE_COST);

    /* A weight of 0 that nobody chose would make discarding everything the best plan. */
    if (needs_weight && !fields.values[ERROR_WEIGHT])
        fields_fail(&fields, ERROR_WEIGHT, " is missing. Discarding and the convex term both need it.");

    for (int slot = 0; slot < file->slots && fields_are_sound(&fields); slot++) {
        struct moment moment = {slot, file->slots};
        uint64_t samples = fields_samples(&fields, SAMPLES, moment);
        double cost = fields_cost(&fields, COMPUTE_COST, moment);
        uint64_t capacity = fields_capacity(&fields, COMPUTE_CAPACITY, moment);
        double weight = fields_cost(&fields, ERROR_WEIGHT, moment);

        check(&fields, plait_problem_set_samples(file->problem, device, slot, samples));
        check(&fields, plait_problem_set_compute(file->problem, device, slot, cost, capacity));
        check(&fields, plait_problem_set_error_weight(file->problem, device, slot, weight));
    }
}

/* `seen` maps each pair of devices to the entry that linked it. */
static void read_direction(struct fields *fields, struct problem_file *file, int from, int to, json_t *seen)
{
    char pair[32];

    snprintf(pair, sizeof pair, "%d to %d", from, to);
    if (json_object_get(seen, pair))
        fields_fail(fields, -1, " repeats the link from %s, which %s gave.", pair,
                    json_string_value(json_object_get(seen, pair)));
    json_object_set_new(seen, pair, json_string(fields->place));

    for (int slot = 0; slot < file->slots && fields_are_sound(fields); slot++) {
        struct moment moment = {slot, file->slots};
        double cost = fields_cost(fields, LINK_COST, moment);
        uint64_t capacity = fields_capacity(fields, LINK_CAPACITY, moment);

        check(fields, plait_problem_set_link(file->problem, from, to, slot, cost, capacity));
    }
}

static void read_link(const struct fields *top, struct problem_file *file, size_t index, json_t *seen)
{
    struct fields fields = open_item(top, LINKS, index, link_keys);

    fields_require(&fields, FROM);
    fields_require(&fields, TO);
    fields_require(&fields, LINK_COST);

    int one = fields_integer(&fields, FROM, 0, file->devices - 1);
    int other = fields_integer(&fields, TO, 0, file->devices - 1);

    read_direction(&fields, file, one, other, seen);
    if (fields_flag(&fields, BOTH_WAYS))
        read_direction(&fields, file, other, one, seen);
}

static void read_links(struct fields *top, struct problem_file *file)
{
    size_t links = fields_length(top, LINKS);
    json_t *seen = json_object();

    for (size_t i = 0; i < links && fields_are_sound(top); i++)
        read_link(top, file, i, seen);
    json_decref(seen);
}

/* A later format's keys would be unknown, so its number is the better message. */
static void check_format(struct fields *top, json_t *root)
{
    const char *key;
    json_t *value;

    json_object_foreach(root, key, value)
    {
        if (strcasecmp(key, file_keys[FORMAT]) == 0 && json_number_value(value) > PLAN_FILE_FORMAT)
            fields_fail(top, -1, " has format %g, and this version of Plait reads format %d.",
                        json_number_value(value), PLAN_FILE_FORMAT);
    }

    fields_open(top, root, file_keys);
    if (json_number_value(top->values[FORMAT]) != PLAN_FILE_FORMAT)
        fields_fail(top, -1, " must have \"format\": %d%s.", PLAN_FILE_FORMAT,
                    json_is_string(top->values[FORMAT]) ? ", with no quotes around the number" : "");
}

static void read_problem(json_t *root, struct problem_file *file)
{
    struct fields top = {.error = file->error};

    check_format(&top, root);
    fields_require(&top, DEVICES);
    file->devices = (int)fields_length(&top, DEVICES);
    file->slots = fields_integer(&top, SLOTS, 1, PLAIT_PLAN_MAX_DEVICE_SLOTS);
    file->objective = (plait_objective)fields_name(&top, OBJECTIVE, objective_names);

    plait_error_term term = (plait_error_term)fields_name(&top, ERROR_TERM, error_term_names);
    bool may_discard = fields_flag(&top, ALLOW_DISCARD);
    bool needs_weights = file->objective == PLAIT_LEAST_COST && (may_discard || term == PLAIT_TERM_CONVEX);

    if (!fields_are_sound(&top))
        return;
    if (plait_problem_create(file->devices, file->slots, &file->problem) != PLAIT_OK) {
        fields_fail(&top, DEVICES, ": %s", plait_last_error());
        return;
    }

    check(&top, plait_problem_set_objective(file->problem, file->objective));
    check(&top, plait_problem_set_error_term(file->problem, term));
    check(&top, plait_problem_set_discarding(file->problem, may_discard));
    for (int device = 0; device < file->devices && fields_are_sound(&top); device++)
        read_device(&top, file, device, needs_weights);
    read_links(&top, file);
}

static void explain_syntax(json_error_t *error, struct problem_file *file)
{
    const char *hint = "";

    for (char *letter = error->text; *letter; letter++)
        *letter = iscntrl((unsigned char)*letter) ? '?' : *letter;

    if (json_error_code(error) == json_error_invalid_utf8)
        hint = " Save the file as UTF-8.";
    else if (json_error_code(error) == json_error_invalid_syntax)
        hint = " JSON has straight double quotes, decimal points, no comments, no NaN or Infinity, and no "
               "comma after a last item.";

    snprintf(file->error, sizeof file->error, "Line %d, column %d: %s.%s", error->line, error->column,
             error->text, hint);
}

bool problem_file_parse(const char *text, size_t bytes, struct problem_file *file)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t skipped = strlen(byte_order_mark);
    json_error_t error;

    if (bytes < skipped || memcmp(text, byte_order_mark, skipped) != 0)
        skipped = 0;

    json_t *root =
        json_loadb(text + skipped, bytes - skipped, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);

    *file = (struct problem_file){0};
    if (root)
        read_problem(root, file);
    else
        explain_syntax(&error, file);

    json_decref(root);
    return !*file->error;
}
