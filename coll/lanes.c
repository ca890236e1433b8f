#include "coll/lanes.h"

#include "coll/algorithm.h"
#include "coll/operands.h"
#include "lib/base/error.h"

enum {
    LOCAL_JOB_BYTES_LEAST = 4096,
    SCRATCH_SWEEPS = 10
};

enum chore {
    CHORE_LOAD,
    CHORE_END_STEP,
    CHORE_STORE
};

struct scratch {
    char *data;
    size_t bytes;
    unsigned idle_sweeps;
};

struct lane {
    struct team *team;
    struct collective *collective;
    struct segment segment;
    bool has_segment;
    bool must_store;
    uint32_t pending; /* Transfers. */
    struct step step;
    const char *local_source; /* What is still to be copied or reduced into the target. */
    struct transfer send;
    struct transfer receive;
    enum chore chore;
    struct job job;
    struct scratch scratch;
    struct scratch aside;
};

static bool advance(struct lane *lane);

static void finish_step(const struct lane *lane)
{
    const struct collective *collective = lane->collective;
    const struct step *step = &lane->step;

    if (lane->local_source && step->operand)
        combiner_of(collective)(step->target, step->operand, lane->local_source,
                                step->target_bytes >> collective->shift);
    else if (lane->local_source)
        kernels_of(collective)->copy(step->target, lane->local_source, step->target_bytes);

    if (step->ends_reduction)
        result_finish(collective, step->target, step->target_bytes);
}

static void run_chore(struct job *job)
{
    const struct lane *lane = container_of(job, struct lane, job);

    if (lane->chore == CHORE_LOAD)
        input_load(lane->collective, lane->segment.recv, lane->segment.piece);
    else if (lane->chore == CHORE_STORE)
        output_store(lane->collective, lane->segment.recv, lane->segment.piece);
    else
        finish_step(lane);
}

/* Returns false if a job will resume the lane. */
static bool do_chore(struct lane *lane, enum chore chore, size_t bytes)
{
    if (!bytes || lane->team->status != PLAIT_OK)
        return true;

    lane->chore = chore;
    if (bytes < LOCAL_JOB_BYTES_LEAST) {
        run_chore(&lane->job);
        return true;
    }
    engine_queue_job(lane->team->league->engine, &lane->job);
    return false;
}

static void resume(struct lane *lane)
{
    if (advance(lane) && !--lane->team->busy_lanes)
        collective_end(lane->team);
}

static void resume_after_job(struct job *job)
{
    resume(container_of(job, struct lane, job));
}

/* Does what is left once the step's transfers are over. Returns false if a job will resume the lane. */
static inline bool end_step(struct lane *lane)
{
    bool must_divide = lane->step.ends_reduction && lane->collective->signature.op == PLAIT_AVG;

    return !(lane->local_source || must_divide) || do_chore(lane, CHORE_END_STEP, lane->step.target_bytes);
}

static inline struct signature signature_of(const struct lane *lane, const struct transfer *transfer)
{
    const struct collective *collective = lane->collective;
    struct signature signature = collective->signature;

    if (collective->shape->counts == COUNTS_PRIVATE) {
        struct range part = transfer == &lane->send ? part_for(collective, lane->step.to)
                                                    : part_from(collective, lane->step.from);

        signature.count = part.length >> collective->shift;
    }
    return signature;
}

static inline void finish_transfer(struct lane *lane, const struct transfer *transfer)
{
    if (transfer->outcome != OUTCOME_DONE) {
        struct signature ours = signature_of(lane, transfer);

        team_break_for(lane->team, transfer, &ours);
    }
    if (!--lane->pending && end_step(lane))
        resume(lane);
}

static void finish_send(struct transfer *transfer)
{
    finish_transfer(container_of(transfer, struct lane, send), transfer);
}

static void finish_receive(struct transfer *transfer)
{
    finish_transfer(container_of(transfer, struct lane, receive), transfer);
}

static inline bool address(struct lane *lane, struct transfer *transfer, int rank, char *data, size_t length)
{
    transfer->stream = team_stream(lane->team, rank);
    transfer->message = collective_message(lane->team, lane->segment.number, lane->step.tag);
    transfer->signature = signature_of(lane, transfer);
    transfer->data = data;
    transfer->length = length;
    return transfer->stream;
}

static inline bool reserve(struct lane *lane, struct scratch *scratch, size_t bytes)
{
    scratch->idle_sweeps = 0;
    if (scratch->data && bytes <= scratch->bytes)
        return true;

    free(scratch->data);
    /* Zeroed, because padding between uneven parts is sent too. */
    *scratch = (struct scratch){.data = calloc(1, larger(bytes, 1)), .bytes = bytes};
    if (!scratch->data)
        team_break(lane->team, fail_out_of_memory());
    return scratch->data;
}

static inline void post_receive(struct lane *lane)
{
    const struct step *step = &lane->step;
    struct transfer *receive = &lane->receive;
    /* What is still being sent must not be overwritten, so the arrival waits beside it. */
    bool aside = lane->pending && step->target == step->source && step->target_bytes && step->source_bytes;

    if (aside && !reserve(lane, &lane->aside, step->target_bytes))
        return;
    if (!address(lane, receive, step->from, aside ? lane->aside.data : step->target, step->target_bytes))
        return;

    lane->local_source = aside ? lane->aside.data : NULL;
    receive->combine = step->operand && !aside ? combiner_of(lane->collective) : NULL;
    receive->operand = step->operand;
    receive->element_shift = (uint8_t)lane->collective->shift;
    lane->pending++;
    transfer_receive(receive);
}

/* Returns whether the step is over already. */
static inline bool begin_step(struct lane *lane)
{
    const struct step *step = &lane->step;
    bool is_copy = step->to == NOBODY && step->from == NOBODY && step->source != step->target;

    lane->segment.index++;
    lane->local_source = is_copy ? step->source : NULL;
    if (step->to != NOBODY && address(lane, &lane->send, step->to, (char *)step->source, step->source_bytes))
        lane->pending += !transfer_send(&lane->send);
    if (step->from != NOBODY && lane->team->status == PLAIT_OK)
        post_receive(lane);
    return !lane->pending && end_step(lane);
}

/* Where the caller's buffers will not do, the algorithm works in place in the lane's scratch. */
static inline bool place_vector(struct lane *lane)
{
    struct segment *segment = &lane->segment;

    segment->send = input_place(lane->collective, segment->piece);
    segment->recv = output_place(lane->collective, segment->piece);
    lane->must_store = !segment->recv;
    if (lane->must_store) {
        if (!reserve(lane, &lane->scratch, lane->collective->plan.piece_bytes))
            return true;
        segment->recv = lane->scratch.data;
    }
    if (segment->send)
        return true;

    segment->send = segment->recv;
    return do_chore(lane, CHORE_LOAD, segment->piece.length);
}

/* These two return false if a job will resume the lane. */
static inline bool begin_segment(struct lane *lane)
{
    const struct plan *plan = &lane->collective->plan;
    uint64_t number = lane->team->next_segment++;
    uint64_t round = number < plan->pieces ? 0 : number / plan->pieces;

    lane->has_segment = true;
    number -= round * plan->pieces;
    lane->segment =
        (struct segment){.round = (uint32_t)round, .number = number, .piece = plan_piece(plan, number)};
    if (lane->collective->algorithm->takes_vector)
        return place_vector(lane);

    lane->must_store = false;
    reserve(lane, &lane->scratch, plan->scratch_bytes);
    lane->segment.scratch = lane->scratch.data;
    return true;
}

static inline bool end_segment(struct lane *lane)
{
    lane->has_segment = false;
    return !lane->must_store || do_chore(lane, CHORE_STORE, lane->segment.piece.length);
}

/* Returns whether the lane has nothing more to do. */
static bool advance(struct lane *lane)
{
    const struct collective *collective = lane->collective;

    for (bool goes_on = true; goes_on;) {
        if (lane->team->status != PLAIT_OK)
            return true;

        if (lane->has_segment)
            goes_on = collective->algorithm->step(collective, &lane->segment, &lane->step)
                          ? begin_step(lane)
                          : end_segment(lane);
        else if (lane->team->next_segment < collective->plan.pieces * collective->plan.rounds)
            goes_on = begin_segment(lane);
        else
            return true;
    }
    return false;
}

static bool age(struct scratch *scratch)
{
    if (scratch->bytes && ++scratch->idle_sweeps >= SCRATCH_SWEEPS) {
        free(scratch->data);
        *scratch = (struct scratch){0};
    }
    return scratch->bytes;
}

bool lanes_age(struct team *team)
{
    bool has_scratch = false;

    for (uint32_t index = 0; index < team->lane_count; index++) {
        has_scratch |= age(&team->lanes[index].scratch);
        has_scratch |= age(&team->lanes[index].aside);
    }
    return has_scratch;
}

void lanes_free(struct team *team)
{
    for (uint32_t index = 0; index < team->lane_count; index++) {
        free(team->lanes[index].scratch.data);
        free(team->lanes[index].aside.data);
    }
    free(team->lanes);
}

static bool add_lanes(struct team *team, uint32_t count)
{
    struct lane *lanes = reallocarray(team->lanes, count, sizeof *lanes);

    if (!lanes) {
        team_break(team, fail_out_of_memory());
        return false;
    }

    team->lanes = lanes;
    for (; team->lane_count < count; team->lane_count++)
        lanes[team->lane_count] = (struct lane){
            .team = team,
            .send.done = finish_send,
            .receive.done = finish_receive,
            .job = {.run = run_chore, .finish = resume_after_job},
        };
    return true;
}

bool lanes_run(struct team *team, struct collective *collective)
{
    uint32_t lanes = collective->plan.lanes;

    if (lanes > team->lane_count && !add_lanes(team, lanes))
        return true;

    team->next_segment = 0;
    for (struct lane *lane = team->lanes; lane < team->lanes + lanes; lane++) {
        lane->collective = collective;
        lane->has_segment = false;
        team->busy_lanes += !advance(lane);
    }
    return !team->busy_lanes;
}
