#include "runtime/trace/journal.h"

#include "lib/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A longer pause between two chunks on a path starts a new slice. */
#define BURST_GAP MILLISECOND

enum {
    BURSTS_MAX = 32,
    PART_NAME_MAX = 64,
    /* What a part keeps free for its end. */
    RESERVE = (JOURNAL_PENDING_MAX + 2) * PAGE_EVENT_BYTES_MAX
};

struct journal {
    struct page page;
    char path[SETTING_TEXT_MAX];
    int folder;
    int file;
    off_t position;
    unsigned part;
    off_t part_bytes;
    bool ends_with_pending;
    int error;
    struct trace_event job; /* The latest, with which each part starts. Its `end` is 0 until there is one. */
    struct trace_event bursts[BURSTS_MAX]; /* Runs of chunks, each on a track of its own. */
    uint32_t burst_tracks[BURSTS_MAX];
    size_t burst_count;
};

static const char *name_part(const struct journal *journal, unsigned part, char name[PART_NAME_MAX])
{
    snprintf(name, PART_NAME_MAX, "plait-%016" PRIx64 "-%u.json", journal->page.self.id, part);
    return name;
}

static void note_error(struct journal *journal, bool has_failed)
{
    if (has_failed && !journal->error)
        journal->error = errno ? errno : EIO;
}

/* Closes the array, and goes back to `end`. */
static void seal(struct journal *journal, off_t end)
{
    FILE *out = journal->page.out;

    fputs("]\n", out);
    note_error(journal, fflush(out) != 0 || ferror(out) || ftruncate(journal->file, journal->position) != 0 ||
                            fseeko(out, end, SEEK_SET) != 0);
}

/* A forked child inherits the stream's buffer, and flushes it when it exits. That must come to nothing. */
static ssize_t write_stream(void *user, const char *bytes, size_t count)
{
    struct journal *journal = user;

    for (size_t done = 0; done < count && getpid() == journal->page.pid;) {
        ssize_t written = pwrite(journal->file, bytes + done, count - done, journal->position);

        note_error(journal, written <= 0);
        if (written <= 0)
            return 0;
        done += (size_t)written;
        journal->position += written;
    }
    return (ssize_t)count;
}

static int seek_stream(void *user, off64_t *offset, int whence)
{
    struct journal *journal = user;

    journal->position = *offset += whence == SEEK_SET ? 0 : journal->position;
    return 0;
}

static void begin_part(struct journal *journal)
{
    char name[PART_NAME_MAX];

    if (journal->part >= 2)
        unlinkat(journal->folder, name_part(journal, journal->part - 2, name), 0);

    journal->position = 0;
    journal->file = openat(journal->folder, name_part(journal, journal->part, name),
                           O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (journal->file >= 0)
        journal->page.out =
            fopencookie(journal, "w", (cookie_io_functions_t){.write = write_stream, .seek = seek_stream});
    note_error(journal, !journal->page.out);
    if (!journal->page.out)
        return;

    page_begin(&journal->page);
    if (journal->job.end)
        page_print(&journal->page, &journal->job);
    seal(journal, ftello(journal->page.out));
}

static void end_part(struct journal *journal)
{
    FILE *out = journal->page.out;

    journal->page.out = NULL;
    note_error(journal, out && fclose(out) != 0);
    note_error(journal, journal->file >= 0 && close(journal->file) != 0);
    journal->file = -1;
}

static plait_status report(const struct journal *journal)
{
    if (!journal->error)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_SYSTEM, "Cannot write a trace in the folder \"%s\" (PLAIT_TRACE): %s.",
                journal->path, strerror(journal->error));
}

plait_status journal_open(const struct settings *settings, const struct process_name *self,
                          struct journal **out)
{
    struct journal *journal = calloc(1, sizeof *journal);

    if (!journal)
        return fail_out_of_memory();

    journal->page = (struct page){.self = *self, .pid = getpid(), .origin = monotonic_now()};
    journal->page.wall_origin = wall_clock_now();
    journal->file = -1;
    journal->part_bytes = settings->trace_limit / 2;
    memcpy(journal->path, settings->trace, sizeof journal->path);

    note_error(journal, mkdir(journal->path, ACCESSPERMS) != 0 && errno != EEXIST);
    journal->folder = open(journal->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    note_error(journal, journal->folder < 0);
    if (!journal->error)
        begin_part(journal);

    plait_status status = report(journal);

    if (status == PLAIT_OK)
        *out = journal;
    else
        journal_close(journal);
    return status;
}

static void make_room(struct journal *journal)
{
    if (journal->error || ftello(journal->page.out) <= journal->part_bytes - RESERVE)
        return;

    seal(journal, 0);
    end_part(journal);
    journal->part++;
    begin_part(journal);
}

static void write_event(struct journal *journal, const struct trace_event *event)
{
    make_room(journal);
    if (journal->error)
        return;

    page_introduce(&journal->page, event);
    page_print(&journal->page, event);
    if (event->kind == TRACE_JOB)
        journal->job = *event;
}

static void end_bursts(struct journal *journal)
{
    for (size_t index = 0; index < journal->burst_count; index++)
        write_event(journal, &journal->bursts[index]);
    journal->burst_count = 0;
}

static void take_chunk(struct journal *journal, const struct trace_event *chunk)
{
    uint32_t track = page_track(&journal->page, chunk);

    for (size_t index = 0; index < journal->burst_count; index++) {
        struct trace_event *burst = &journal->bursts[index];

        if (journal->burst_tracks[index] != track)
            continue;

        if (burst->context == chunk->context && chunk->start - burst->end < BURST_GAP) {
            burst->end = chunk->end;
            burst->path.bytes += chunk->path.bytes;
        } else {
            write_event(journal, burst);
            *burst = *chunk;
        }
        return;
    }

    if (journal->burst_count == BURSTS_MAX)
        end_bursts(journal);
    journal->burst_tracks[journal->burst_count] = track;
    journal->bursts[journal->burst_count++] = *chunk;
}

static void write_events(struct journal *journal, const struct trace *trace)
{
    uint64_t lost = trace->count - smaller(trace->count, TRACE_EVENTS_MAX);

    if (lost) {
        uint64_t until = trace->events[lost % TRACE_EVENTS_MAX].end;

        page_print_gap(&journal->page, until, lost);
        if (trace->job.end && trace->job.end <= until)
            write_event(journal, &trace->job);
    }

    for (uint64_t number = lost; number < trace->count; number++) {
        const struct trace_event *event = &trace->events[number % TRACE_EVENTS_MAX];

        if (event->kind == TRACE_CHUNK_SENT || event->kind == TRACE_CHUNK_RECEIVED) {
            take_chunk(journal, event);
        } else {
            end_bursts(journal);
            write_event(journal, event);
        }
    }
    end_bursts(journal);
}

plait_status journal_write(struct journal *journal, const struct trace *trace,
                           const struct trace_event *pending, size_t pending_count)
{
    if (!journal->error && trace->count)
        write_events(journal, trace);
    make_room(journal);
    if (journal->error || !(trace->count || pending_count || journal->ends_with_pending))
        return report(journal);

    /* The names of tracks must outlast the calls in progress. */
    for (size_t index = 0; index < pending_count; index++)
        page_introduce(&journal->page, &pending[index]);

    off_t end = ftello(journal->page.out);

    for (size_t index = 0; index < pending_count; index++)
        page_print(&journal->page, &pending[index]);
    seal(journal, end);
    journal->ends_with_pending = pending_count;
    return report(journal);
}

void journal_close(struct journal *journal)
{
    end_part(journal);
    if (journal->folder >= 0)
        close(journal->folder);
    free(journal);
}
