/* Streams and GPU memory in a simulated job. The CPU faults if it touches that memory. */
#ifndef PLAIT_TESTS_QP_GPU_H
#define PLAIT_TESTS_QP_GPU_H

#include "tests/qp/fixture.h"

enum memory_kind {
    MEMORY_DMABUF,
    MEMORY_PEER,
    MEMORY_REGISTERED, /* These two are the host's. */
    MEMORY_ORDINARY,
    MEMORY_KINDS
};

struct memory {
    enum memory_kind kind;
    char *base;
    size_t size;
    struct sim_gpu_memory *gpu;
    plait_gpu_memory *handle;
};

/* The first end calls, and the second listens. */
struct line {
    int ranks[2];
    plait_stream *ends[2];
};

/* From the first end of a line to the second. */
struct message {
    struct line *line;
    size_t bytes;
    int tag;
    struct memory from;
    struct memory to;
    plait_request *send;
    plait_request *receive;
    plait_envelope envelope;
};

/* As `configure`, with GPU memory allowed. */
void configure_gpu(int profile, int ranks);

struct memory memory_create(int rank, enum memory_kind kind, size_t size);
void memory_free(int rank, struct memory *memory);

struct line line_open(int caller, int listener);
void line_close(struct line *line);

/* The receive is longer than the message, and what lies around it must stay as it is. */
struct message message_create(struct line *line, enum memory_kind from, enum memory_kind to, size_t bytes);
void message_send(struct message *message);
void message_receive(struct message *message);

/* Awaits both ends, flushes, checks every byte and frees the memory. */
void message_finish(struct message *message);
void message_free(struct message *message);

#endif
