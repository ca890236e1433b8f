/* plait plan: reads a problem file, solves it, and prints the plan. */
#ifndef PLAIT_TOOLS_PLAN_PLAN_H
#define PLAIT_TOOLS_PLAN_PLAN_H

#include <plait/plan.h>
#include <stdbool.h>

enum {
    PLAN_FILE_FORMAT = 1,
    PLAN_FILE_MAX_MIB = 64,
    PLAN_MESSAGE_MAX = 1024,
};

/* A problem, and what the reports say about it. */
struct problem_file {
    plait_problem *problem;
    int devices;
    int slots;
    plait_objective objective;
    char error[PLAN_MESSAGE_MAX];
};

/* As files spell them. Each ends with NULL. */
extern const char *const objective_names[];
extern const char *const error_term_names[];

/* Returns false with the place and the cause in `file->error`. Free `file->problem` either way. */
bool problem_file_parse(const char *text, size_t bytes, struct problem_file *file);

void plan_print_table(const struct problem_file *file, const plait_plan *plan);

/* Returns false, with errno set, if it was not all written. */
bool plan_print_json(const struct problem_file *file, const plait_plan *plan);

int plan_main(int argc, char **argv, const void *context);

#endif
