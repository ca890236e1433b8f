/* PLAIT_FAULT: a fault on a timer, for trying out an application's recovery. */
#include "qp/connection.h"
#include "runtime/runtime.h"

#include <signal.h>

void rehearsal_arm(struct runtime *runtime, const struct settings *settings)
{
    struct logger logger = settings_logger(settings);
    struct rehearsal *rehearsal = &runtime->rehearsal;

    if (settings->fault == FAULT_NONE ||
        (settings->fault_rank != SETTING_UNSET && settings->fault_rank != settings->rank))
        return;

    rehearsal->fault = (enum fault)settings->fault;
    rehearsal->period = (uint64_t)settings->fault_after;
    rehearsal->due = engine_now(&runtime->engine) + rehearsal->period;
    engine_wake_by(&runtime->engine, rehearsal->due);
    log_write(&logger, LOG_WARN, "PLAIT_FAULT=%s will strike this rank in %g s.",
              fault_name(rehearsal->fault), to_seconds(rehearsal->period));
}

static void break_connection(struct table_entry *entry, void *unused)
{
    struct connection *connection = container_of(entry, struct connection, by_generation);

    (void)unused;
    /* Shared memory cannot break. One that has carried nothing is spared, so that the job still advances. */
    if (connection->state == CONNECTION_UP && connection->carrier->link->ops->post && connection->proven)
        connection_close(connection, "PLAIT_FAULT is break");
}

void rehearsal_tick(struct runtime *runtime)
{
    struct rehearsal *rehearsal = &runtime->rehearsal;
    uint64_t now = engine_now(&runtime->engine);

    if (rehearsal->fault == FAULT_NONE)
        return;

    if (now >= rehearsal->due && rehearsal->fault == FAULT_BREAK) {
        table_visit(&runtime->engine.connections, break_connection, NULL);
        rehearsal->due = now + rehearsal->period;
    } else if (now >= rehearsal->due) {
        rehearsal->due = NEVER;
        raise(rehearsal->fault == FAULT_KILL ? SIGKILL : SIGSTOP);
    }
    engine_wake_by(&runtime->engine, rehearsal->due);
}
