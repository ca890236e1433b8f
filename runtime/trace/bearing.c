#include "runtime/trace/bearing.h"

#include "qp/trace.h"
#include "runtime/status/desk.h"

#include <string.h>

#define SLOWEST_PERIOD (250 * MILLISECOND)
/* Clocks drift, so after this long a worse measurement is noted too. */
#define SHELF_LIFE (2 * SECOND)

/* The body of CONTROL_CLOCK. */
struct clock_reading {
    uint64_t job_id;
    uint64_t asked_at;
    uint64_t answered_at; /* By rank 0's clock; 0 in the question. */
};

static void note(struct runtime *runtime, struct desk *desk, int64_t offset, uint64_t error)
{
    struct trace_event *event = trace_add(&runtime->engine, TRACE_JOB, desk->roster->id);

    event->job = (struct trace_job){desk->rank, desk->roster->size, offset, error};
    runtime->engine.trace->job = *event;
    desk->bearing.taken_at = event->end;
    desk->bearing.error = error;
}

static void ask_if_due(struct runtime *runtime, struct desk *desk)
{
    struct bearing *bearing = &desk->bearing;
    struct clock_reading question = {.job_id = desk->roster->id, .asked_at = engine_now(&runtime->engine)};

    if (question.asked_at >= bearing->due) {
        control_send(&runtime->engine.environment.control, &desk->roster->names[0], CONTROL_CLOCK, &question,
                     sizeof question);
        bearing->due = question.asked_at + bearing->period;
        /* However large the job, rank 0 is asked about a thousand times a second at most. */
        bearing->period =
            smaller(2 * bearing->period, larger(SLOWEST_PERIOD, (uint64_t)desk->roster->size * MILLISECOND));
    }
    engine_wake_by(&runtime->engine, bearing->due);
}

void bearing_start(struct runtime *runtime, struct desk *desk)
{
    if (!runtime->engine.trace)
        return;

    note(runtime, desk, 0, desk->rank ? NEVER : 0);
    desk->bearing.period = (uint64_t)desk->roster->size * 100 * MICROSECOND;
    if (desk->rank)
        ask_if_due(runtime, desk);
}

void bearings_tick(struct runtime *runtime)
{
    if (!runtime->engine.trace)
        return;

    list_for_each (node, &runtime->desks) {
        if (container_of(node, struct desk, node)->rank)
            ask_if_due(runtime, container_of(node, struct desk, node));
    }
}

static void take_answer(struct runtime *runtime, struct desk *desk, const struct clock_reading *reading,
                        uint64_t now)
{
    uint64_t error = (now - reading->asked_at) / 2;
    /* If the two may be one clock they most likely are, and 0 is then exact. */
    bool is_same_clock = reading->answered_at >= reading->asked_at && reading->answered_at <= now;

    if (error < desk->bearing.error || now - desk->bearing.taken_at >= SHELF_LIFE)
        note(runtime, desk, is_same_clock ? 0 : (int64_t)(reading->answered_at - reading->asked_at - error),
             error);
}

void bearings_hear(struct runtime *runtime, const struct control_message *message)
{
    const struct process_name *from = &message->header.from;
    uint64_t now = engine_now(&runtime->engine);
    struct clock_reading reading;

    if (message->header.length != sizeof reading)
        return;
    memcpy(&reading, message->body, sizeof reading);

    if (!reading.answered_at) {
        reading.answered_at = now;
        control_send(&runtime->engine.environment.control, from, CONTROL_CLOCK, &reading, sizeof reading);
        return;
    }

    struct desk *desk = desk_find(runtime, reading.job_id);

    if (desk && runtime->engine.trace && from->id == desk->roster->names[0].id && reading.asked_at <= now)
        take_answer(runtime, desk, &reading, now);
}
