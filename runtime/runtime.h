/* One process's Plait: the layers below, wired together. It has no thread and no socket of its own, so that a
 * simulator can run many in one thread. In a real process a driver adds both. */
#ifndef PLAIT_RUNTIME_RUNTIME_H
#define PLAIT_RUNTIME_RUNTIME_H

#include "coll/team.h"
#include "lib/base/error.h"
#include "lib/link/verbs/api.h"

struct platform {
    const struct verbs_api *verbs;
    bool has_sockets; /* Without them there is no shared memory or TCP. */
    uint64_t seed;
    struct clock clock;
    struct control control;
    void (*unlock)(void *user);
    void (*lock)(void *user);
    void *user;
    /* Takes the log's lines in place of stderr, if set. */
    void (*log)(void *user, enum log_level level, const char *text);
};

struct rehearsal {
    enum fault fault;
    uint64_t period;
    uint64_t due;
};

/* What labels the counters, even after the job has ended. */
struct job_seat {
    uint64_t job_id; /* 0 if the process has been in no job. */
    int rank;
};

/* A registration of GPU memory. They may overlap. */
struct gpu_span {
    uintptr_t start;
    uintptr_t end;
    uintptr_t reach; /* The highest end of this one and those before it. */
};

struct runtime {
    struct driver *driver; /* NULL in a simulator, where no call may block. */
    struct league league;
    struct engine engine;
    struct settings settings;
    struct logger logger;
    struct platform platform;
    struct list listeners;
    struct list desks;
    struct job_seat first_job;
    struct list open_streams; /* Those that wait for a listener's answer, or whose other end has closed. */
    uint64_t next_stream_check;
    uint64_t random;
    struct recycler spare_requests;
    struct rehearsal rehearsal;
    struct gpu_span *gpu_spans; /* By rising start. */
    size_t gpu_span_count;

    char rdma_choice[512]; /* Which port was chosen and why, or why none. */
    /* With `auto`, a port that is there but cannot be used stops only a job that needs a network. */
    plait_status rdma_status;
    char rdma_problem[ERROR_TEXT_MAX];
};

struct plait_group {
    struct team team;
    struct runtime *runtime;
    _Atomic unsigned requests; /* Handed out, and not yet waited for. */
    bool is_world;
    bool is_successor; /* It came of a shrink or a join, and may be freed as a world or as any other group. */
    uint64_t splits;
    struct creation *creations;
    size_t creation_count;
    struct settings settings;
};

/* Opens the links that PLAIT_TRANSPORT allows. On failure there is nothing to stop. */
plait_status runtime_start(struct runtime *runtime, const struct settings *settings,
                           const struct platform *platform);
void runtime_stop(struct runtime *runtime);

/* rdma.c: the part of runtime_start that opens the RDMA links. */
plait_status runtime_open_rdma(struct runtime *runtime);

/* Call it by `engine.next_due`, and when a link's `service_fd` is readable. */
void runtime_tick(struct runtime *runtime);

/* The process's host says that its control port is closed. */
void runtime_hear_exit(struct runtime *runtime, uint64_t process_id);

/* Makes a job's world, and says which link joins its hosts. It takes `names`, even on failure. */
plait_status runtime_open_world(struct runtime *runtime, const struct settings *settings, uint64_t job_id,
                                struct process_name *names, plait_group **out);

/* groups.c. The caller holds the lock for all three. */
plait_status group_open(struct runtime *runtime, plait_group *group, const struct team_options *options);
void group_close(plait_group *group);

/* Makes a roster of `names` and opens the group on it. It takes `names`, even on failure. */
plait_status group_open_on_names(struct runtime *runtime, plait_group *group, struct team_options *options,
                                 struct process_name *names);

/* Takes the lock itself. `ranks` are the parent's, and include this process. */
plait_status group_open_child(plait_group *parent, uint64_t id, const int *ranks, int size,
                              const struct settings *settings, plait_group **out);

/* Frees any kind of group, and with it a reference to the runtime. */
plait_status group_dispose(plait_group *group, const char *call);

/* dial.c */
void dial_hear(struct runtime *runtime, const struct control_message *message);
void dial_tick(struct runtime *runtime);

/* rehearsal.c */
void rehearsal_arm(struct runtime *runtime, const struct settings *settings);
void rehearsal_tick(struct runtime *runtime);

/* config.c: the config's settings, or the environment's. On failure `*out` still has the valid ones. */
plait_status config_read(const plait_config *config, struct settings *out);

#endif
