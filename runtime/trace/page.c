#include "runtime/trace/page.h"

#include "coll/call.h"
#include "lib/base/random.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    TRACE_FORMAT = 1,
    TITLE_MAX = 192
};

static bool is_chunk(const struct trace_event *event)
{
    return event->kind == TRACE_CHUNK_SENT || event->kind == TRACE_CHUNK_RECEIVED;
}

static bool is_of_group(const struct trace_event *event)
{
    return event->kind <= TRACE_FAILURE;
}

uint32_t page_track(const struct page *page, const struct trace_event *event)
{
    const struct trace_path *path = &event->path;
    uint64_t key = is_of_group(event) ? event->context : 0;

    if (is_chunk(event))
        key = hash_combine(hash_combine(path->peer_id, (uintptr_t)path->link),
                           (uint64_t)event->kind << 32 | (uint64_t)path->rail << 16 | path->number);
    /* Viewers take it for a thread's id, which is positive and has 31 bits. */
    return (uint32_t)(hash_combine(page->self.id, key) >> 34) | 1U << 30;
}

/* Each line but the first starts with its comma, so the array can be closed after any of them. */
static void begin_line(const struct page *page, const char *name, char phase)
{
    fprintf(page->out, ",{\"name\":\"%s\",\"ph\":\"%c\",\"pid\":%d", name, phase, page->pid);
}

static void print_time(const struct page *page, const char *key, uint64_t time)
{
    fprintf(page->out, ",\"%s\":", key);
    text_print_fraction(page->out, time, MICROSECOND);
}

static void begin_event(const struct page *page, const struct trace_event *event, const char *category,
                        const char *name, char phase)
{
    begin_line(page, name, phase);
    fprintf(page->out, ",\"tid\":%" PRIu32 ",\"cat\":\"%s\"", page_track(page, event), category);
    print_time(page, "ts", (phase == 'e' ? event->end : event->start) - page->origin);
    if (phase == 'X')
        print_time(page, "dur", event->end - event->start);
    else if (phase == 'i')
        fputs(",\"s\":\"t\"", page->out);
    else
        fprintf(page->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", page->messages);
}

static void end_line(const struct page *page, const char *key, const char *text)
{
    fprintf(page->out, "\"%s\":", key);
    text_quote(page->out, text);
    fputs("}}\n", page->out);
}

void page_begin(struct page *page)
{
    memset(page->named_tracks, 0, sizeof page->named_tracks);
    fprintf(page->out,
            "[{\"name\":\"plait_process\",\"ph\":\"M\",\"pid\":%d,\"args\":{\"format\":%d,\"process\":\"%"
            "016" PRIx64 "\",\"origin\":%" PRIu64 ",\"wall_origin\":%" PRIu64 ",",
            page->pid, TRACE_FORMAT, page->self.id, page->origin, page->wall_origin);
    end_line(page, "host", page->self.host);
}

static const char *describe_path(const struct trace_path *path, const char *prefix, char text[TITLE_MAX])
{
    char peer[32];

    if (path->rank >= 0)
        snprintf(peer, sizeof peer, "rank %d", path->rank);
    else
        snprintf(peer, sizeof peer, "process %016" PRIx64, path->peer_id);
    snprintf(text, TITLE_MAX, "%s%s over %s, rail %u, path %u", prefix, peer, path->link, path->rail,
             path->number);
    return text;
}

void page_introduce(struct page *page, const struct trace_event *event)
{
    uint32_t track = page_track(page, event);
    char title[TITLE_MAX] = "connections";

    if (event->kind == TRACE_JOB || page->named_tracks[track % TRACKS_REMEMBERED] == track)
        return;
    page->named_tracks[track % TRACKS_REMEMBERED] = track;

    if (is_chunk(event))
        describe_path(&event->path, event->kind == TRACE_CHUNK_SENT ? "to " : "from ", title);
    else if (is_of_group(event) && event->call.is_stream)
        snprintf(title, sizeof title, "stream %016" PRIx64, event->context);
    else if (is_of_group(event))
        snprintf(title, sizeof title, "%s %016" PRIx64 " of %d", event->call.is_world ? "world" : "group",
                 event->context, event->call.size);

    begin_line(page, "thread_name", 'M');
    fprintf(page->out, ",\"tid\":%" PRIu32 ",\"args\":{", track);
    end_line(page, "name", title);
}

static void print_call_arguments(const struct page *page, const struct trace_event *event, const char *text)
{
    const char *outcome = event->call.has_failed ? "failed" : "done";

    fprintf(page->out, ",\"args\":{\"group\":\"%016" PRIx64 "\",\"outcome\":\"%s\",", event->context,
            event->call.is_unfinished ? "unfinished" : outcome);
    end_line(page, "call", text);
}

/* Messages overlap, which events of one thread must not, so they are asynchronous events. */
static void print_message(struct page *page, const struct trace_event *event)
{
    const struct trace_call *call = &event->call;
    bool is_send = event->kind == TRACE_SEND;
    char text[CALL_TEXT_MAX];

    page->messages++;
    begin_event(page, event, "call", is_send ? "send" : "recv", 'b');
    print_call_arguments(page, event,
                         message_describe(&call->signature, is_send, call->peer, call->tag, text));
    begin_event(page, event, "call", is_send ? "send" : "recv", 'e');
    fputs("}\n", page->out);
}

static void print_incident(const struct page *page, const struct trace_event *event, const char *name)
{
    char title[TITLE_MAX];

    begin_event(page, event, "connection", name, 'i');
    fputs(",\"args\":{", page->out);
    if (*event->text) {
        fputs("\"reason\":", page->out);
        text_quote(page->out, event->text);
        putc(',', page->out);
    }
    end_line(page, "path", describe_path(&event->path, "", title));
}

static void print_job(const struct page *page, const struct trace_event *event)
{
    const struct trace_job *job = &event->job;

    begin_line(page, "plait_job", 'M');
    fprintf(page->out, ",\"args\":{\"job\":\"%016" PRIx64 "\",\"rank\":%d,\"size\":%d,\"at\":%" PRIu64,
            event->context, job->rank, job->size, event->end - page->origin);
    if (job->error != NEVER)
        fprintf(page->out, ",\"offset\":%" PRId64 ",\"error\":%" PRIu64, job->offset, job->error);
    fputs("}}\n", page->out);
}

void page_print(struct page *page, const struct trace_event *event)
{
    static const char *const incidents[] = {[TRACE_CONNECT] = "connect",
                                            [TRACE_EVICTION] = "eviction",
                                            [TRACE_FAILOVER] = "failover",
                                            [TRACE_REDRAW] = "redraw"};
    char text[CALL_TEXT_MAX];

    if (event->kind == TRACE_COLLECTIVE || event->kind == TRACE_SETUP) {
        begin_event(page, event, "call",
                    event->kind == TRACE_SETUP ? "setup" : call_name(&event->call.signature), 'X');
        print_call_arguments(page, event, call_describe(&event->call.signature, text));
    } else if (event->kind == TRACE_SEND || event->kind == TRACE_RECEIVE) {
        print_message(page, event);
    } else if (event->kind == TRACE_FAILURE) {
        begin_event(page, event, "group", "failure", 'i');
        fputs(",\"args\":{", page->out);
        end_line(page, "error", event->text);
    } else if (is_chunk(event)) {
        begin_event(page, event, "transfer", event->kind == TRACE_CHUNK_SENT ? "sent" : "received", 'X');
        fprintf(page->out, ",\"args\":{\"group\":\"%016" PRIx64 "\",\"bytes\":%" PRIu64 "}}\n",
                event->context, event->path.bytes);
    } else if (event->kind == TRACE_JOB) {
        print_job(page, event);
    } else {
        print_incident(page, event, incidents[event->kind]);
    }
}

void page_print_gap(struct page *page, uint64_t time, uint64_t events)
{
    struct trace_event gap = {.kind = TRACE_CONNECT, .start = time};

    page_introduce(page, &gap);
    begin_event(page, &gap, "trace", "events lost", 'i');
    fprintf(page->out, ",\"args\":{\"events\":%" PRIu64 "}}\n", events);
}
