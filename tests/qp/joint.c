#include "tests/qp/joint.h"

struct members create_drawn_group(const struct drawn_group *drawn, struct settings own)
{
    own.algo = drawn->algorithm;
    own.reproducible = drawn->is_reproducible;
    return create_group_with(drawn->ranks, drawn->size, &own);
}

void joint_prepare(struct joint *joint, const struct members *group, struct trial call)
{
    joint->size = group->count;
    for (int rank = 0; rank < joint->size; rank++) {
        joint->of[rank] = as_made_by(call, rank);
        joint->of[rank].non_blocking = true;

        /* A refusal that was meant for the traffic may fall on the buffers. */
        if (trial_prepare(group->of[rank], &joint->of[rank]) != PLAIT_OK)
            assert_ok(trial_prepare(group->of[rank], &joint->of[rank]));
    }
}

void joint_start_rank(struct joint *joint, int rank)
{
    if (trial_call(&joint->of[rank]) != PLAIT_OK)
        trial_report(&joint->of[rank], "%s", plait_last_error());
}

void joint_start(struct joint *joint)
{
    for (int rank = 0; rank < joint->size; rank++)
        joint_start_rank(joint, rank);
}

void joint_finish(struct joint *joint)
{
    for (struct trial *trial = joint->of; trial < joint->of + joint->size; trial++) {
        if (cluster_finish(cluster, (plait_request *[]){trial->request, trial->receipt}, 2) != PLAIT_OK) {
            print_routes();
            trial_report(trial, "%s %s", plait_last_error(), sim_first_violation(cluster->sim));
        }
        trial_finish(trial);
    }
}

void joint_run(const struct members *group, struct trial call)
{
    static struct joint joint;

    joint_prepare(&joint, group, call);
    joint_start(&joint);
    joint_finish(&joint);
}
