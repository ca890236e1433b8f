/* Events in the JSON form of the Trace Event Format, one on each line. */
#ifndef PLAIT_RUNTIME_TRACE_PAGE_H
#define PLAIT_RUNTIME_TRACE_PAGE_H

#include "qp/trace.h"

#include <stdio.h>

enum {
    PAGE_EVENT_BYTES_MAX = 1024, /* With the name of its track. */
    TRACKS_REMEMBERED = 4096
};

struct page {
    FILE *out;
    struct process_name self;
    int pid;
    uint64_t origin; /* Time 0, by the engine's clock and by the wall clock. */
    uint64_t wall_origin;
    uint64_t messages;
    uint32_t named_tracks[TRACKS_REMEMBERED];
};

/* Opens the array, and says whose it is. */
void page_begin(struct page *page);

/* Names the event's track, unless that has been done. It comes before page_print. */
void page_introduce(struct page *page, const struct trace_event *event);
void page_print(struct page *page, const struct trace_event *event);
void page_print_gap(struct page *page, uint64_t time, uint64_t events);

/* Equal for events of one track. */
uint32_t page_track(const struct page *page, const struct trace_event *event);

#endif
