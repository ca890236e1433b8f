/* A simulated job for a test. Check runs each test in a process of its own, so the state here starts fresh.
 */
#ifndef PLAIT_TESTS_QP_FIXTURE_H
#define PLAIT_TESTS_QP_FIXTURE_H

#include "tests/support/test.h"

/* Check's, which the library's own replaces. */
#undef fail

#include "bench/sim/cluster.h"
#include "bench/sim/exercise.h"
#include "lib/base/numbers.h"
#include "tests/qp/heap.h"

/* Counts of elements, by how such a message travels. */
enum {
    INLINE_COUNT = 2,
    EAGER_COUNT = 1500,
    GRANTED_COUNT = 20001,
    SEGMENTED_COUNT = 300007,
};

enum {
    RANKS_MOST = 40
};

/* The handles of one group's members, by their rank in it. */
struct members {
    plait_group *of[RANKS_MOST];
    int count;
};

/* Change these two before `start`. */
extern struct cluster_options options;
extern struct settings settings;
extern struct cluster *cluster;

/* ASan is slow, so it gets two that between them take the most branches: one with no SRQ, and InfiniBand. */
#ifdef __SANITIZE_ADDRESS__
#define add_on_every_profile(tests, test) tcase_add_loop_test(tests, test, 2, 4)
#else
#define add_on_every_profile(tests, test) tcase_add_loop_test(tests, test, 0, SIM_PROFILES)
#endif

/* Resets the options, the settings and the log. */
void configure(int profile, int ranks);
void set(const char *name, const char *value);
void start(void);

/* Once every call is over, no message is left unreceived and no chunk was refused as a repeat. */
void assert_nothing_came_twice(void);

/* Replaces the worlds. With no further call, the job must fall silent and give back all that its traffic
 * took. */
void assert_returns_to_baseline(void);

/* Stops every rank, which must leave nothing behind and have broken no rule of verbs. */
void stop_abruptly(void);

/* Both of those. */
void stop(void);

/* `group` is NULL for the world. `assert_exact` awaits the result, and `end` also frees the buffers. */
void begin(struct exercise *exercise, const struct members *group);
void assert_exact(struct exercise *exercise);
void end(struct exercise *exercise);
void run(struct exercise exercise, const struct members *group);

/* Each kind of call, at each size up to `most_count`, in place and not. */
void run_every_call(const struct members *group, size_t most_count);

/* `ranks` is NULL for all. `name` and `value` give one setting of the group's own, or are NULL. */
struct members create_group(const int *ranks, int count, const char *name, const char *value);
struct members create_group_with(const int *ranks, int count, const struct settings *own);
void free_group(struct members *group);

/* Lets time pass until the request is over, and returns what plait_wait does. */
plait_status await(plait_request *request);
bool is_pending(plait_request *request);

/* Lets time pass until the ranks together have received this many more bytes. */
void advance_until_received(uint64_t bytes);

/* Shows on stderr where a job is stuck. */
void print_routes(void);

uint64_t now(void);
uint64_t group_counter(plait_group *group, const char *name);

/* What the ranks have logged, as lines of "RANK: TEXT". */
const char *logged(void);

#endif
