/* Sharing a job's samples among uneven ranks while it trains: the work planner of plan.h, run live.
 *
 * A sharer holds one rank's costs, its part of the plan, and its work since the latest average. It keeps no
 * reference to a group, so it goes on with the group that a shrink or an admission returns. Calls on one
 * sharer come from one thread at a time. docs/planner.md shows how they fit together. */
#ifndef PLAIT_SHARING_H
#define PLAIT_SHARING_H

#include <plait/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct plait_sharer plait_sharer;

/* In place of a cost: Plait measures it, in seconds a sample. Costs stated beside it must be in that unit. */
#define PLAIT_MEASURED (-1.0)

#define PLAIT_SHARING_MAX_RANKS 1024

/* The tag of the messages that measure a link. */
#define PLAIT_SHARING_TAG INT32_MAX

/* ---- Stating what is known ----
 *
 * These calls are local, and hold from the next plan on. It is that plan which checks the costs, the weight
 * and the term, so that every rank hears of a bad one. */

/* For samples of `sample_bytes` each, and an average every `period` steps. All ranks give the same two. All
 * costs start as PLAIT_MEASURED, all capacities as PLAIT_UNLIMITED, and nothing may be discarded. */
plait_status plait_sharer_create(size_t sample_bytes, int period, plait_sharer **out);

/* Takes NULL too. */
void plait_sharer_free(plait_sharer *sharer);

/* This rank's cost for each sample that it processes, and how many it can in a step. */
plait_status plait_sharer_set_compute(plait_sharer *sharer, double cost, uint64_t capacity);

/* The cost for each sample that this rank sends to the group's rank `to`, and how many it can in a step. With
 * the capacity 0 there is no link. PLAIT_MEASURED has the next plan measure it anew. The caller's own rank is
 * ignored. The link stays with that process, whatever its rank, until a group comes that lacks it. */
plait_status plait_sharer_set_link(plait_sharer *sharer, const plait_group *group, int to, double cost,
                                   uint64_t capacity);

/* This rank's weight in the error term, at first 0 and PLAIT_TERM_LINEAR. All ranks give the same term. */
plait_status plait_sharer_set_error(plait_sharer *sharer, plait_error_term term, double weight);

/* Allows discarding if `allowed` is not 0. All ranks give the same. */
plait_status plait_sharer_set_discarding(plait_sharer *sharer, int allowed);

/* ---- Training ----
 *
 * These are blocking collectives, on host memory. Each begins by comparing the ranks' arguments. If one
 * rank's are bad, a NULL sharer included, all get PLAIT_ERROR_ARGUMENT with that rank and its reason. If they
 * differ, or the calls do, all get PLAIT_ERROR_MISMATCH with both sides. Either way the group, the plan and
 * the buffers stay as they were. Other errors break the group, as in any collective. */

/* Agrees on one plan for the steps to come, in each of which this rank collects `count` samples. Sets
 * `*batch_count` to how many it will process in each. Under both objectives a sample is processed in the step
 * in which it is sent. If capacities allow no plan, all get PLAIT_ERROR_ARGUMENT.
 *
 * It first measures the links that have no cost yet, during which no receive of PLAIT_ANY_TAG or
 * PLAIT_SHARING_TAG may be pending on the group. A rank whose computing has yet to be measured is taken to be
 * as fast as the others' mean. One that plans leave idle looks cheaper with each, until it gets work and is
 * measured again. */
plait_status plait_sharer_plan(plait_sharer *sharer, plait_group *group, plait_objective objective,
                               size_t count, size_t *batch_count);

/* Carries out one step of the plan, which must have been made on this group and for this `count`. The first
 * of the `samples` are kept, the next are sent, by rising rank, and the last are discarded. `batch` gets the
 * plan's batch count of them, by the rank that collected them. It has room for `room`, and lies apart from
 * `samples`, which no outcome changes. */
plait_status plait_sharer_move(plait_sharer *sharer, plait_group *group, const void *samples, size_t count,
                               void *batch, size_t room);

/* Ends a step in which this rank trained `model` on `processed` samples, which may be 0. Every `period`-th
 * step averages as plait_sharer_average does; the others send nothing. The time since the latest of these
 * four calls returned measures this rank's computing.
 *
 * A rank with bad arguments waits to say so until the others' next of these calls that communicates. A step
 * that ends in PLAIT_ERROR_ARGUMENT or PLAIT_ERROR_MISMATCH is not counted. */
plait_status plait_sharer_step(plait_sharer *sharer, plait_group *group, size_t processed, void *model,
                               size_t count, plait_type type);

/* Replaces every rank's `model`, of a floating-point type, by their average, weighted by the samples that
 * each has processed since the last one. All get the same bits. After any error `model` is unchanged.
 *
 * Call it first on each new group: it gives a newcomer, whose sharer must be new, the model and the number of
 * steps, and brings together ranks that a failure left apart. A rank counts only if it had the latest average
 * that any has had. If none of those has processed anything, all take the model of the lowest. */
plait_status plait_sharer_average(plait_sharer *sharer, plait_group *group, void *model, size_t count,
                                  plait_type type);

/* ---- Reading ---- */

/* The steps that the job has taken, or 0 for NULL. An average makes it the same on all ranks. */
uint64_t plait_sharer_steps(const plait_sharer *sharer);

/* The rest are local, describe one step of the latest plan, and fail if there has been none. */

/* One of this rank's counts. */
plait_status plait_sharer_samples(const plait_sharer *sharer, plait_plan_count count, uint64_t *samples);

/* A figure of all ranks together. */
plait_status plait_sharer_value(const plait_sharer *sharer, plait_plan_figure figure, double *value);

/* The cost that the plan took for this rank's computing. */
plait_status plait_sharer_compute_cost(const plait_sharer *sharer, double *cost);

/* The cost that it took for the link to rank `to`, and the samples that it sends there. Both are 0 for the
 * caller's own rank, and where there is no link. Either output may be NULL. */
plait_status plait_sharer_link(const plait_sharer *sharer, int to, double *cost, uint64_t *samples);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
