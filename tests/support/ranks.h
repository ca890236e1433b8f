/* Runs a job of real processes. Check's assertions work in a rank, and the first that fails is reported.
 *
 * The link is the one that PLAIT_TRANSPORT names, so one program serves them all. */
#ifndef PLAIT_TESTS_RANKS_H
#define PLAIT_TESTS_RANKS_H

#include "lib/base/clock.h"
#include "lib/base/numbers.h"
#include "tests/support/test.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* Check's, which nobody uses, and which has the name of the library's own. */
#undef fail

enum {
    MOST_RANKS = 16
};

/* In a rank, its number and the job's size. */
extern int this_rank;
extern int rank_count;

/* After this long a job counts as hung. */
extern int job_seconds;

/* Forks the ranks, with PLAIT_RANK, PLAIT_SIZE and PLAIT_ROOT set. Fails if one of them fails or hangs. */
void run_processes(int size, void (*body)(void));

/* The same, between plait_init and plait_finalize. `prepare` comes before plait_init, and may be NULL. */
void run_prepared_job(int size, void (*prepare)(void), void (*body)(plait_group *world));
void run_job(int size, void (*body)(plait_group *world));

/* A barrier that does not use Plait. */
void meet_other_ranks(void);

/* Ends this rank with SIGKILL, which then counts as no failure. */
void die(void) __attribute__((noreturn));
void expect_to_be_killed(void);

/* Stops all of this rank's threads, until another rank calls thaw_rank or kill_rank. */
void freeze(void);
void await_frozen(int rank);
void thaw_rank(int rank);
void kill_rank(int rank);

/* A group of the parent's ranks, with a PLAIT_TIMEOUT of its own. Making it sends nothing. */
plait_group *group_with_timeout(plait_group *parent, const char *seconds);

/* Returns once the process of that rank is gone. */
void await_exit(int rank);

/* What a rank of the latest job has written to stderr. It lasts until the next call. */
const char *rank_log(int rank);
void assert_no_rank_logged(void);

/* Zeroed memory that ranks forked later share. */
void *shared_memory(size_t bytes);

/* A free port on loopback, as PLAIT_ROOT takes it. It stays reserved for the rest of the test. */
void reserve_root(char root[32]);

void set_variable(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));
void run_command(const char *command);
bool transport_is(const char *name);

/* Under scripts/guest's emulation there is time only for the smaller case. */
bool in_guest(void);
size_t scaled(size_t native, size_t emulated);

uint64_t process_counter(const char *name);
uint64_t group_counter(plait_group *group, const char *name);

/* A number from /proc/self/status, such as "VmHWM". */
size_t process_status(const char *field);

/* Spaces out the looks at a condition that raises no event. Fails the test if it has been awaited for long.
 */
void pause_between_looks(uint64_t since);

#define await_condition(condition)                                                                           \
    for (uint64_t since = monotonic_now(); !(condition);)                                                    \
    pause_between_looks(since)

#endif
