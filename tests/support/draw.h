/* Jobs and calls drawn from one seed. Processes that make the same draws get the same. */
#ifndef PLAIT_TESTS_DRAW_H
#define PLAIT_TESTS_DRAW_H

#include "lib/base/settings.h"
#include "tests/support/reference.h"
#include "tests/support/trial.h"

/* Adds the test once for each seed, which is its `_i`, and which Check prints after the name of one that
 * fails. The variables PREFIX_FIRST and PREFIX_SEEDS choose others than the usual few. */
void add_seeded_test(TCase *tests, const TTest *test, const char *prefix, int usual_seeds);

void draw_from_seed(uint64_t seed);

uint64_t below(uint64_t bound);
bool one_in(uint64_t chances);

/* Each order of magnitude is about as likely as any other. */
uint64_t of_any_magnitude(unsigned least_bits, unsigned most_bits);

/* Mostly 1 to 9. */
int draw_size(int most);

/* Each rank's host: one for all, one for each, or a few, which may be uneven and interleaved. */
void draw_hosts(int size, int *hosts);

struct drawn_group {
    int ranks[REFERENCE_RANKS_MOST];
    int size;
    enum algorithm_name algorithm;
    bool is_reproducible;
};

/* All of a job's ranks, in their order or another, or some of them. */
void draw_group(int job_size, int least_size, struct drawn_group *out);

/* What the ranks of a call have in common. No rank's buffer is much larger than `most_bytes`. */
struct trial draw_call(const struct drawn_group *group, enum trial_kind kind, size_t most_bytes);

/* One rank's way to make it. This is no draw: it follows from the call's salt. */
struct trial as_made_by(struct trial call, int rank);

#endif
