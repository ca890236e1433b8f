/* A group as the collective layer sees it: ranks mapped to processes, and the requests pending on them. Like
 * the engine it never blocks, and the caller holds the engine's lock. */
#ifndef PLAIT_COLL_TEAM_H
#define PLAIT_COLL_TEAM_H

#include "coll/call.h"
#include "coll/standing.h"
#include "coll/terrain.h"
#include "qp/stream.h"

enum {
    NOBODY = -1,
    CALLS_REMEMBERED = 8,
    CHOICES_REMEMBERED = 8,
    NOTICES_KEPT = 16,
    ROOTS_MULTIPLIER = 0x2c9277b5
};

/* A job's processes, by rank. All of its groups share it. */
struct roster {
    unsigned references;
    uint64_t id; /* Of its first group. */
    int size;
    bool has_left; /* This process has said so. */
    struct process_name *names;
};

/* With its name in the roster, this is all that an idle peer costs. */
struct member {
    struct stream *stream;
    uint32_t messages_sent;
    uint32_t messages_heard;
};

/* What the teams of one process have in common. */
struct league {
    struct engine *engine;
    const struct reduce_kernels *kernels;
    struct list watched; /* Teams that may have pending requests. */
    uint64_t next_watch;
    uint64_t pending;     /* Requests. */
    uint64_t finished;    /* Requests, ever. */
    struct list councils; /* Those in session. */
    struct list verdicts;
    struct list farewells;   /* This process's own, until they are heard. */
    struct table departures; /* Those of others, by job and process. */
    unsigned notice_count;
    struct notice notices[NOTICES_KEPT];
};

/* The algorithm that the latest call of a kind got, so that a run of like calls weighs them only once. */
struct remembered_choice {
    const struct algorithm *algorithm;
    size_t total;
    size_t longest;
    uint32_t kind;
};

struct team {
    struct context context;
    struct league *league;
    int rank;
    int size;
    struct member *members;
    plait_status status; /* Once it is an error, every request fails with it. */
    char *error;
    int culprit; /* The rank whose loss is the error, or NOBODY. */

    enum algorithm_name algorithm;
    double scale;
    bool is_reproducible;
    bool wants_board; /* Its ranks have yet to try for one. */
    bool is_traced;
    bool is_anonymous; /* It is a stream between two processes, which have no ranks to be named by. */
    bool is_exiting;   /* It is broken only to cancel its requests, which is no reason for others to fail. */
    struct list collectives; /* The first one is running. */
    uint32_t calls_started;
    struct signature recent_calls[CALLS_REMEMBERED];
    uint32_t roots; /* A digest of every root so far. */
    struct terrain terrain;
    struct remembered_choice choices[CHOICES_REMEMBERED];
    struct board_setup *board_setup;
    struct board *board;     /* NULL unless it has one. */
    struct overlay *overlay; /* NULL until a call needs one. */
    struct lane *lanes;
    uint32_t lane_count;
    uint32_t busy_lanes;
    uint64_t next_segment;

    struct list sends;
    struct list receives;  /* Posted, and not matched. */
    struct list matched;   /* In the order that they were. */
    struct list unmatched; /* Stashed messages, in an order that keeps each sender's. */
    struct list early;     /* Stashed messages that overtook an earlier one. */
    int first_living;      /* No rank before it can send any more. */
    int last_checked;      /* For a receive from any source, which asks all ranks in turn. */

    struct roster *roster;
    int *job_ranks; /* By rank; NULL where they are the same. */
    uint64_t timeout;
    struct list watched;
    struct roll *roll;
    struct council *council;
};

struct request {
    struct list node;
    struct team *team;
    uint64_t seen_at;  /* When the watch first found it pending. */
    uint64_t began_at; /* This and `trace_kind` are set only if it is traced. */
    plait_status status;
    bool done;
    bool is_traced;
    uint8_t trace_kind;
};

struct team_options {
    uint64_t id;
    int rank;
    int size;
    struct roster *roster; /* The team takes a reference. */
    int *job_ranks;        /* The team frees it, even on failure. */
    const struct settings *settings;
};

void league_init(struct league *league, struct engine *engine);
void league_destroy(struct league *league);
void roster_release(struct league *league, struct roster *roster);

plait_status team_open(struct team *team, struct league *league, const struct team_options *options);

/* No request may be pending. */
void team_close(struct team *team);

bool team_has_pending(const struct team *team);

/* Fails the team with plait_last_error's text, cancels its requests and tells the other ranks. */
void team_break(struct team *team, plait_status status) __attribute__((cold));

/* The same, on another rank's word, so there is nobody to tell. */
void team_break_quietly(struct team *team, plait_status status) __attribute__((cold));

/* Breaks the team because of a transfer that did not end well. `call` is ours. */
void team_break_for(struct team *team, const struct transfer *transfer, const struct signature *call)
    __attribute__((cold));
void team_break_for_loss(struct team *team, const struct stream *stream) __attribute__((cold));
void team_break_for_mismatch(struct team *team, int rank, const struct signature *ours,
                             const struct signature *theirs) __attribute__((cold));

/* The rank at the other end of a stream. */
int team_rank_of(const struct team *team, const struct stream *stream);
struct stream *team_open_stream(struct team *team, int rank);

/* Leaves the team's error in plait_last_error. */
plait_status team_report(const struct team *team) __attribute__((cold));

/* Messages name a process by its rank in the job, which is what its launcher and its logs show. */
static inline int team_job_rank(const struct team *team, int rank)
{
    return team->job_ranks ? team->job_ranks[rank] : rank;
}

static inline const struct process_name *team_name(const struct team *team, int rank)
{
    return &team->roster->names[team_job_rank(team, rank)];
}

/* Whether `rank`, which came from the wire, is that process's. */
static inline bool team_has_process(const struct team *team, uint32_t rank, uint64_t process_id)
{
    return rank < (uint32_t)team->size && team_name(team, (int)rank)->id == process_id;
}

static inline struct team *league_find_team(const struct league *league, uint64_t id)
{
    struct context *context = context_find(league->engine, id);

    return context ? container_of(context, struct team, context) : NULL;
}

/* Returns NULL, with the team broken, when out of memory. */
static inline struct stream *team_stream(struct team *team, int rank)
{
    struct stream *stream = team->members[rank].stream;

    return stream ? stream : team_open_stream(team, rank);
}

/* Ranks that differ in a short call's root or kind may all just send, and so cannot notice. The collectives
 * that have no root carry a digest of the earlier ones in its place, and the next of them does notice. */
static inline uint32_t root_mark(const struct signature *call)
{
    return call->root * CALLS + call->call;
}

static inline void team_note_root(struct team *team, const struct signature *call)
{
    team->roots = team->roots * ROOTS_MULTIPLIER + root_mark(call);
}

static inline void team_watch(struct team *team)
{
    if (!list_is_linked(&team->watched)) {
        list_append(&team->league->watched, &team->watched);
        engine_wake_by(team->league->engine, team->league->next_watch);
    }
}

static inline void request_begin(struct request *request, struct team *team, struct list *queue)
{
    request->team = team;
    request->seen_at = 0;
    request->done = false;
    request->is_traced = false;
    list_append(queue, &request->node);
    team->league->pending++;
    team_watch(team);
}

/* tracing.c */
void tracing_end(const struct request *request) __attribute__((cold));

static inline void request_finish(struct request *request, plait_status status)
{
    struct league *league = request->team->league;

    list_remove(&request->node);
    request->status = status;
    request->done = true;
    league->pending--;
    league->finished++;
    if (request->is_traced)
        tracing_end(request);
}

#endif
