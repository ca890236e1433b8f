/* Meets the other end, runs each session in a process of its own, and reports what they send back. */
#include "bench/qp/qp.h"
#include "bench/qp/session.h"
#include "tools/json.h"
#include "tools/progress.h"
#include "tools/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct series {
    const struct qp_options *options;
    struct line line;
    bool speaks;
    bool prints_table;
    uint64_t rows_done;
    json_t *report; /* NULL if this end writes none. */
    uint64_t wrong;
    char error[sizeof((struct dispatch *)NULL)->error];
};

_Noreturn static void become_session(struct session *session, pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);

    session_run(session);
    exit(EXIT_SUCCESS);
}

static uint64_t count_rows(const struct workload *workload)
{
    uint64_t sizes = 1;
    uint64_t sessions = 0;

    for (uint64_t bytes = workload->least_bytes; bytes && bytes <= workload->most_bytes / 2; bytes *= 2)
        sizes++;
    for (int index = 0; index < CONNECTION_COUNTS_MOST && workload->connection_counts[index]; index++)
        sessions += (uint64_t)workload->dedicated + workload->pooled;
    return sizes * sessions;
}

static bool await_dispatch(const struct series *series, const struct session *session, int fd,
                           struct dispatch *out)
{
    if (series->speaks)
        progress_show(series->rows_done, count_rows(&series->options->workload), "%s connections: %" PRIu32,
                      session->dedicated ? "dedicated" : "pooled", session->connections);

    bool arrived = TEMP_FAILURE_RETRY(read(fd, out, sizeof *out)) == sizeof *out;

    progress_clear();
    return arrived;
}

static void take_dispatches(struct series *series, const struct session *session, int fd)
{
    struct dispatch dispatch;

    while (await_dispatch(series, session, fd, &dispatch)) {
        if (*dispatch.error) {
            memcpy(series->error, dispatch.error, sizeof series->error);
            return;
        }

        series->rows_done++;
        series->wrong += dispatch.result.wrong;
        if (series->prints_table)
            qp_table_print_result(series->options, &dispatch.result);
        if (series->report)
            qp_report_add_result(series->report, series->options, &dispatch.result);
    }
}

static void reap(struct series *series, pid_t child)
{
    int status = 0;

    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (*series->error)
        return;

    if (WIFSIGNALED(status))
        snprintf(series->error, sizeof series->error, "The measuring process died: %s.",
                 strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        snprintf(series->error, sizeof series->error, "The measuring process exited with %d.",
                 WEXITSTATUS(status));
}

static void run_session(struct series *series, uint32_t connections, bool dedicated)
{
    struct session session = {.options = series->options,
                              .line = &series->line,
                              .connections = connections,
                              .dedicated = dedicated};
    pid_t parent = getpid();
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0) {
        snprintf(series->error, sizeof series->error, "Cannot make a pipe: %s.", strerror(errno));
        return;
    }

    pid_t child = fork();

    session.parent = ends[1];
    if (child == 0)
        become_session(&session, parent);
    if (child < 0)
        snprintf(series->error, sizeof series->error, "Cannot start a process: %s.", strerror(errno));

    close(ends[1]);
    if (child > 0) {
        take_dispatches(series, &session, ends[0]);
        reap(series, child);
    }
    close(ends[0]);
}

static void run_sessions(struct series *series)
{
    const struct workload *workload = &series->options->workload;

    for (int index = 0; index < CONNECTION_COUNTS_MOST && workload->connection_counts[index]; index++) {
        if (workload->dedicated && !*series->error)
            run_session(series, workload->connection_counts[index], true);
        if (workload->pooled && !*series->error)
            run_session(series, workload->connection_counts[index], false);
    }
}

static void complain_of_file(const char *path)
{
    complain("Cannot write \"%s\", the JSON file: %s.", path, strerror(errno));
}

static bool run_and_report(const struct qp_options *options, bool speaks, FILE *file)
{
    struct series series = {.options = options, .speaks = speaks, .prints_table = speaks && file != stdout};
    bool written = true;

    if (!line_open(options, &series.line))
        return false;

    if (series.prints_table)
        qp_table_print_header(options);
    if (file)
        series.report = qp_report_create(options);

    run_sessions(&series);
    close(series.line.fd);

    if (*series.error)
        complain("%s", series.error);
    if (series.wrong && speaks)
        complain("%" PRIu64 " bytes arrived wrong.", series.wrong);
    if (file) {
        qp_report_finish(series.report, series.wrong, *series.error ? series.error : NULL);
        written = document_write(series.report, file);
        if (!written)
            complain_of_file(options->json_path);
        json_decref(series.report);
    }
    return written && !*series.error && !series.wrong;
}

int qp_main(int argc, char **argv, const void *context)
{
    struct qp_options options = qp_options_parse(argc, argv);
    bool speaks = !options.is_rank || options.is_server;
    bool writes = speaks && options.json_path;
    FILE *file = writes ? document_open(options.json_path) : NULL;
    bool passed = false;

    (void)context;
    if (writes && !file)
        complain_of_file(options.json_path);
    else
        passed = run_and_report(&options, speaks, file);

    document_close(file);
    plait_config_free(options.config);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
