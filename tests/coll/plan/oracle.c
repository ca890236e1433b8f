/* The problems as integer programs, written from their definition and sharing nothing with the planner. */
#include "tests/coll/plan/sketch.h"
#include "tests/support/test.h"

#include <glpk.h>
#include <math.h>

struct program {
    glp_prob *glpk;
    int columns[MOST_SLOTS][MOST_DEVICES][MOST_DEVICES]; /* Samples sent; kept, on the diagonal. */
    int processed[MOST_SLOTS][MOST_DEVICES];
    int discarded[MOST_SLOTS][MOST_DEVICES];
};

/* GLPK counts from 1. */
struct row {
    int length;
    int columns[MOST_DEVICES + 3];
    double factors[MOST_DEVICES + 3];
};

static void add_term(struct row *row, int column, double factor)
{
    row->columns[++row->length] = column;
    row->factors[row->length] = factor;
}

static void add_row(struct program *program, const struct row *row, int type, double bound)
{
    int index = glp_add_rows(program->glpk, 1);

    glp_set_mat_row(program->glpk, index, row->length, row->columns, row->factors);
    glp_set_row_bnds(program->glpk, index, type, bound, bound);
}

static int add_column(struct program *program, int kind, uint64_t capacity)
{
    int column = glp_add_cols(program->glpk, 1);
    int type = capacity == PLAIT_UNLIMITED ? GLP_LO : GLP_DB;

    glp_set_col_kind(program->glpk, column, kind);
    glp_set_col_bnds(program->glpk, column, capacity ? type : GLP_FX, 0, (double)capacity);
    return column;
}

/* Adds a slot's columns, and the rows that conserve its samples. Those of `origin` arrive in it. */
static void add_slot(struct program *program, const struct sketch *sketch, int slot, int origin,
                     bool may_send)
{
    const struct sketch_slot *at = &sketch->at[slot];

    for (int from = 0; from < sketch->devices; from++) {
        struct row row = {0};

        for (int to = 0; to < sketch->devices; to++) {
            program->columns[slot][from][to] =
                add_column(program, GLP_IV, may_send || to == from ? at->capacity[from][to] : 0);
            add_term(&row, program->columns[slot][from][to], 1);
        }
        program->discarded[slot][from] =
            add_column(program, GLP_IV, sketch->may_discard ? PLAIT_UNLIMITED : 0);
        add_term(&row, program->discarded[slot][from], 1);
        add_row(program, &row, GLP_FX, (double)at->samples[from]);
    }

    for (int to = 0; to < sketch->devices; to++) {
        struct row row = {0};

        program->processed[slot][to] = add_column(program, GLP_IV, at->capacity[to][to]);
        add_term(&row, program->processed[slot][to], -1);
        for (int from = 0; from < sketch->devices; from++) {
            if (from == to || origin >= 0)
                add_term(&row, program->columns[from == to ? slot : origin][from][to], 1);
        }
        add_row(program, &row, GLP_FX, 0);
    }
}

static bool minimise(struct program *program, double *optimum)
{
    glp_iocp options;

    glp_term_out(GLP_OFF);
    glp_init_iocp(&options);
    options.tol_obj = 1e-10;

    /* No presolver: it takes bounds that are nearly equal for equal. */
    ck_assert_int_eq(glp_simplex(program->glpk, NULL), 0);
    if (glp_get_status(program->glpk) == GLP_NOFEAS)
        return false;

    ck_assert_int_eq(glp_intopt(program->glpk, &options), 0);
    ck_assert_int_eq(glp_mip_status(program->glpk), GLP_OPT);
    *optimum = glp_mip_obj_val(program->glpk);
    return true;
}

/* The term lies above each chord between neighbouring whole numbers, and at least one sample is processed. */
static void add_convex_term(struct program *program, int processed, double weight, uint64_t most)
{
    int term = add_column(program, GLP_CV, PLAIT_UNLIMITED);
    struct row floor = {0};

    glp_set_obj_coef(program->glpk, term, weight);
    add_term(&floor, processed, 1);
    add_row(program, &floor, GLP_LO, 1);

    for (uint64_t count = 1; count <= most; count++) {
        double height = 1 / sqrt((double)count);
        double fall = height - 1 / sqrt((double)count + 1);
        struct row chord = {0};

        add_term(&chord, term, 1);
        add_term(&chord, processed, fall);
        add_row(program, &chord, GLP_LO, height + fall * (double)count);
    }
}

static void price_device(struct program *program, const struct sketch *sketch, int slot, int device)
{
    const struct sketch_slot *at = &sketch->at[slot];
    uint64_t most = at->samples[device];

    for (int other = 0; other < sketch->devices; other++) {
        int column =
            other == device ? program->processed[slot][device] : program->columns[slot][device][other];

        glp_set_obj_coef(program->glpk, column, at->cost[device][other]);
        if (slot > 0 && other != device && at[-1].capacity[other][device])
            most += at[-1].samples[other];
    }

    if (sketch->term == PLAIT_TERM_LINEAR)
        glp_set_obj_coef(program->glpk, program->discarded[slot][device], at->weight[device]);
    else if (at->weight[device] > 0 && at->capacity[device][device])
        add_convex_term(program, program->processed[slot][device], at->weight[device], most);
}

bool oracle_least_cost(const struct sketch *sketch, double *cost)
{
    struct program program = {.glpk = glp_create_prob()};

    for (int slot = 0; slot < sketch->slots; slot++) {
        add_slot(&program, sketch, slot, slot - 1, slot + 1 < sketch->slots);
        for (int device = 0; device < sketch->devices; device++)
            price_device(&program, sketch, slot, device);
    }

    bool has_plan = minimise(&program, cost);

    glp_delete_prob(program.glpk);
    return has_plan;
}

/* Returns the column of the step, which nothing that is busy outlasts. */
static int add_step(struct program *program, const struct sketch *sketch, int slot)
{
    int step = add_column(program, GLP_CV, PLAIT_UNLIMITED);

    for (int from = 0; from < sketch->devices; from++) {
        for (int to = 0; to < sketch->devices; to++) {
            struct row row = {0};

            add_term(&row, step, -1);
            add_term(&row, from == to ? program->processed[slot][to] : program->columns[slot][from][to],
                     sketch->at[slot].cost[from][to]);
            add_row(program, &row, GLP_UP, 0);
        }
    }
    return step;
}

/* Minimises three things in turn, and holds each at its optimum. */
bool oracle_shortest_step(const struct sketch *sketch, int slot, struct best_step *best)
{
    struct program program = {.glpk = glp_create_prob()};
    int discards = add_column(&program, GLP_CV, PLAIT_UNLIMITED);
    struct row sum = {0};

    add_slot(&program, sketch, slot, slot, true);
    add_term(&sum, discards, -1);
    for (int device = 0; device < sketch->devices; device++)
        add_term(&sum, program.discarded[slot][device], 1);
    add_row(&program, &sum, GLP_FX, 0);
    glp_set_obj_coef(program.glpk, discards, 1);

    bool has_plan = minimise(&program, &best->discards);

    if (has_plan) {
        int step = add_step(&program, sketch, slot);

        glp_set_col_bnds(program.glpk, discards, GLP_FX, best->discards, best->discards);
        glp_set_obj_coef(program.glpk, discards, 0);
        glp_set_obj_coef(program.glpk, step, 1);
        ck_assert(minimise(&program, &best->step));

        glp_set_col_bnds(program.glpk, step, GLP_FX, best->step + 1e-9, 0);
        glp_set_obj_coef(program.glpk, step, 0);
        for (int from = 0; from < sketch->devices; from++) {
            for (int to = 0; to < sketch->devices; to++)
                glp_set_obj_coef(program.glpk, program.columns[slot][from][to],
                                 from == to ? 0 : sketch->at[slot].cost[from][to]);
        }
        ck_assert(minimise(&program, &best->link_time));
    }

    glp_delete_prob(program.glpk);
    return has_plan;
}
