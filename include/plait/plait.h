/* Plait: collectives over pooled RDMA queue pairs, shared memory and TCP.
 *
 * Every call returns PLAIT_OK or an error, and sets its outputs only on success. Different groups may be
 * used from different threads at once; calls on one group come from one thread at a time, except that any
 * thread may wait for or test a request. */
#ifndef PLAIT_PLAIT_H
#define PLAIT_PLAIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct plait_config plait_config;
typedef struct plait_group plait_group;
typedef struct plait_request plait_request;
typedef struct plait_listener plait_listener;
typedef struct plait_stream plait_stream;
typedef struct plait_gpu_memory plait_gpu_memory;

typedef enum plait_status {
    PLAIT_OK = 0,
    PLAIT_ERROR_ARGUMENT, /* A bad argument or setting. Nothing was started, and nothing is broken. */
    PLAIT_ERROR_RESOURCE, /* Memory, lockable memory, descriptors or queue pairs ran out. */
    PLAIT_ERROR_DEVICE,   /* There is no usable RDMA device, or it failed. */
    PLAIT_ERROR_SYSTEM,   /* The operating system refused something else. */
    PLAIT_ERROR_MISMATCH, /* Ranks disagree about a setting or a call. */
    PLAIT_ERROR_PEER,     /* Another process failed, left or cannot be reached. */
    PLAIT_ERROR_TIMEOUT,  /* PLAIT_TIMEOUT passed. */
    PLAIT_ERROR_FORKED,   /* The call was made in the forked child of a process that uses Plait. */
    PLAIT_ERROR_ABORTED,  /* This process gave the group up, as plait_abort does. */
} plait_status;

typedef enum plait_type {
    PLAIT_I8,
    PLAIT_U8,
    PLAIT_I32,
    PLAIT_U32,
    PLAIT_I64,
    PLAIT_U64,
    PLAIT_F16,
    PLAIT_BF16,
    PLAIT_F32,
    PLAIT_F64,
} plait_type;

/* Integers wrap around. PLAIT_AVG divides the sum by the number of ranks, towards zero for integers. A NaN
 * on any rank makes the element NaN, in a minimum or maximum too. The bitwise three take integers only.
 * PLAIT_SCALED_SUM takes floats only, and first multiplies each rank's input by that rank's scale. */
typedef enum plait_op {
    PLAIT_SUM,
    PLAIT_PROD,
    PLAIT_MIN,
    PLAIT_MAX,
    PLAIT_AVG,
    PLAIT_BAND,
    PLAIT_BOR,
    PLAIT_BXOR,
    PLAIT_SCALED_SUM,
} plait_op;

/* The library's version, as "major.minor.patch". */
const char *plait_version(void);

/* Why this thread's latest failed call failed, in full sentences. Valid until its next call fails. */
const char *plait_last_error(void);

/* The bytes in one element, or 0 if `type` is not a type. */
size_t plait_type_size(plait_type type);

/* ---- The log ---- */

typedef enum plait_log_level {
    PLAIT_LOG_ERROR,
    PLAIT_LOG_WARN,
    PLAIT_LOG_INFO,
    PLAIT_LOG_DEBUG,
} plait_log_level;

/* Receives one line, without its line end, on any thread but one at a time. It must not call Plait. */
typedef void plait_log_fn(void *user, plait_log_level level, const char *text);

/* Sends the process's lines, those that PLAIT_LOG lets through, to `sink` and not to stderr. NULL undoes
 * that. Once this returns, the sink before it is not running, and is not called again. */
void plait_set_log_sink(plait_log_fn *sink, void *user);

/* ---- Settings ---- */

/* Makes a config that holds the defaults, overridden by the PLAIT_ variables of the environment. */
plait_status plait_config_create(plait_config **out);

/* Overrides one setting. `name` and `value` are as in the environment: "PLAIT_TRANSPORT", "rc". */
plait_status plait_config_set(plait_config *config, const char *name, const char *value);

/* The ranks of a job can find each other through the caller's own key-value store or all-gather, in place of
 * PLAIT_ROOT or a launcher. It carries rank 0's addresses and a random token; the ranks then meet over TCP.
 *
 * Only plait_init calls these functions, on its own thread. `user` must last until it returns. An error from
 * one of them ends plait_init with that status. */

/* Stores the value, in place of any that the key has. The key is ASCII, and the value at most 1 KiB. */
typedef plait_status plait_store_set_fn(void *user, const char *key, const void *value, size_t bytes);

/* Copies up to `capacity` bytes of the key's latest value, and sets `*bytes` to its whole length. If the key
 * has none, it returns PLAIT_ERROR_TIMEOUT, at once or after waiting up to `seconds`, and is asked again. */
typedef plait_status plait_store_get_fn(void *user, const char *key, void *value, size_t capacity,
                                        size_t *bytes, double seconds);

/* Copies rank i's `send` into part i of every rank's `recv`. PLAIT_TIMEOUT cannot interrupt it. */
typedef plait_status plait_allgather_fn(void *user, const void *send, void *recv, size_t bytes_per_rank);

/* Each sets PLAIT_RANK and PLAIT_SIZE, and replaces an earlier store or all-gather. Jobs may use one store
 * in turn, even after a crash. Jobs that start at the same time need a store each, or a prefix to the keys.
 * Each plait_init of more than one rank calls the all-gather once, even if the rank's own set-up fails. */
plait_status plait_config_set_store(plait_config *config, int rank, int size, plait_store_set_fn *set,
                                    plait_store_get_fn *get, void *user);
plait_status plait_config_set_allgather(plait_config *config, int rank, int size,
                                        plait_allgather_fn *allgather, void *user);

void plait_config_free(plait_config *config);

/* Receives one fact. The strings last until it returns. */
typedef void plait_fact_fn(void *user, const char *section, const char *item, const char *field,
                           const char *value);

/* Reports what plait_init would find and choose, without joining a job. A NULL config means the environment.
 * Facts come grouped by section, then by item:
 *   "port"     an item per RDMA port, such as "mlx5_0:1"
 *   "node"     an item per NUMA node, by its number; fields "CPUs", "runs here"
 *   "limit"    the items "locked memory" and "descriptors"; fields "value", "unit"
 *   "choice"   the items "within a host", "between hosts", "GPU memory" and "reduction kernels"; fields
 *              "choice", "reason"
 *   "setting"  an item per setting; fields "value", "source", "default", "allowed", "scope", "meaning"
 *   "problem"  an item per thing to mend; fields "severity" ("error" or "warning"), "problem" and
 *              "fix", which is a command
 * Later releases may add sections, items and fields. */
plait_status plait_inspect(const plait_config *config, plait_fact_fn *report, void *user);

/* ---- Jobs ---- */

/* Joins a job, and returns once all of its ranks have come. A NULL config means the environment. Without
 * PLAIT_RANK and PLAIT_SIZE it asks torchrun, mpirun or srun, and with no launcher the process is a job of
 * one rank. A process may be in several jobs: they share
 * one runtime, so they must agree on the settings that docs/settings.md marks as belonging to the process. */
plait_status plait_init(const plait_config *config, plait_group **world);

/* Leaves the job and frees `world`, broken or not. It delivers what this rank has sent, but does not wait
 * for other ranks to finalize. It waits up to PLAIT_PEER_TIMEOUT for a link that is down, but only 1 s for
 * one that has delivered nothing since a call on it failed. Finish the world's requests first. */
plait_status plait_finalize(plait_group *world);

/* This process's rank in the group, and the group's size; -1 for a NULL group. */
int plait_rank(const plait_group *group);
int plait_size(const plait_group *group);

/* ---- Groups ----
 *
 * Groups over the same processes share queue pairs, so a new one costs none. Each advances independently of
 * the others, and stays usable after its parent is freed. */

#define PLAIT_NO_COLOR (-1)

/* A collective on `parent`. Ranks that give the same color form a group, ordered by key and then by their
 * rank in the parent, with the parent's settings. PLAIT_NO_COLOR gets NULL. */
plait_status plait_group_split(plait_group *parent, int color, int key, plait_group **out);

/* Makes the group whose rank i is the parent's rank `ranks[i]`. Only its members call this, each with the
 * same list, and it returns at once. Groups of one list pair up in the order that they are made. `config`
 * supplies the settings that belong to a group, such as PLAIT_GROUP_POLICY and PLAIT_GROUP_QUOTA; NULL means
 * the parent's. */
plait_status plait_group_create(plait_group *parent, const int *ranks, int count, const plait_config *config,
                                plait_group **out);

/* Replaces the group's PLAIT_TIMEOUT on this rank, for calls in flight too. It is local. */
plait_status plait_group_set_timeout(plait_group *group, double seconds);

/* Frees a group other than a world, broken or not. It is local. Finish the group's requests first. */
plait_status plait_group_free(plait_group *group);

/* ---- Collectives ----
 *
 * Every rank of a group makes the same collective calls in the same order, and they run in that order.
 * Buffers are ordinary memory of any alignment, and may be NULL when the count is 0.
 *
 * With a NULL `request` a call blocks. Otherwise it returns at once, advances in the background, and its
 * buffers belong to Plait until plait_wait returns.
 *
 * Any error but PLAIT_ERROR_ARGUMENT and PLAIT_ERROR_FORKED breaks the group: later calls on it fail with
 * the same error, and the output holds unspecified values. Once a call has returned, with or without an
 * error, nothing touches its buffers.
 *
 * A call with a root may return before other ranks have entered it, or may wait for them all. Where ranks
 * disagree about such a call, or about one pair's count in plait_alltoallv, some may get the right data, and
 * the error only from their next call without a root.
 *
 * Where a buffer has a part for each rank, the parts are in the order of the ranks. The calls that end in "v"
 * take arrays with an entry for each rank, in elements, and copy them. NULL offsets mean that the parts lie
 * end to end. Parts that are written must not overlap.
 *
 * `send` and `recv` must lie apart, except in place. Where both are of one size, that is `send == recv`.
 * Where one holds all the parts, the other is this rank's own part of it. */

/* Combines every rank's `send` into every rank's `recv`, with the same bits on all ranks. */
plait_status plait_allreduce(plait_group *group, const void *send, void *recv, size_t count, plait_type type,
                             plait_op op, plait_request **request);

typedef struct plait_buffer {
    const void *send;
    void *recv;
    size_t count;
} plait_buffer;

/* One all-reduce of all the buffers, as if they lay end to end. It copies the array. Each buffer may be in
 * place or not, and no `recv` may overlap another buffer. */
plait_status plait_allreduce_many(plait_group *group, const plait_buffer *buffers, size_t buffer_count,
                                  plait_type type, plait_op op, plait_request **request);

/* Combines every rank's `send` into the root's `recv`. The other ranks' `recv` is not used. */
plait_status plait_reduce(plait_group *group, const void *send, void *recv, size_t count, plait_type type,
                          plait_op op, int root, plait_request **request);

/* Combines part i of every rank's `send` into rank i's `recv`. In place, the other parts stay as they are. */
plait_status plait_reduce_scatter(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                                  plait_type type, plait_op op, plait_request **request);

/* The parts lie end to end, and every rank gives the same counts. */
plait_status plait_reduce_scatterv(plait_group *group, const void *send, void *recv, const size_t *counts,
                                   plait_type type, plait_op op, plait_request **request);

/* Sets this rank's factor for the group's later calls with PLAIT_SCALED_SUM. It is local, starts at 1, and
 * may differ by rank. Types of up to 32 bits are multiplied by its nearest float32. */
plait_status plait_group_set_scale(plait_group *group, double scale);

/* Copies the root's buffer to every other rank's. */
plait_status plait_broadcast(plait_group *group, void *buffer, size_t count, plait_type type, int root,
                             plait_request **request);

/* Copies rank i's `send` into part i of every rank's `recv`. */
plait_status plait_allgather(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                             plait_type type, plait_request **request);

/* Every rank gives the same counts. */
plait_status plait_allgatherv(plait_group *group, const void *send, void *recv, const size_t *counts,
                              const size_t *offsets, plait_type type, plait_request **request);

/* Copies rank i's `send` into part i of the root's `recv`. The other ranks' `recv` is not used. */
plait_status plait_gather(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                          plait_type type, int root, plait_request **request);

/* Only the root's arrays are used. */
plait_status plait_gatherv(plait_group *group, const void *send, size_t send_count, void *recv,
                           const size_t *counts, const size_t *offsets, plait_type type, int root,
                           plait_request **request);

/* Copies part i of the root's `send` into rank i's `recv`. The other ranks' `send` is not used. */
plait_status plait_scatter(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                           plait_type type, int root, plait_request **request);

/* Only the root's arrays are used. */
plait_status plait_scatterv(plait_group *group, const void *send, const size_t *counts, const size_t *offsets,
                            void *recv, size_t recv_count, plait_type type, int root,
                            plait_request **request);

/* Sends part i of `send` to rank i, and receives rank i's into part i of `recv`. */
plait_status plait_alltoall(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                            plait_type type, plait_request **request);

/* The two ends of each pair give the same count for it. It has no form in place. */
plait_status plait_alltoallv(plait_group *group, const void *send, const size_t *send_counts,
                             const size_t *send_offsets, void *recv, const size_t *recv_counts,
                             const size_t *recv_offsets, plait_type type, plait_request **request);

/* Finishes on no rank before every rank has called it. */
plait_status plait_barrier(plait_group *group, plait_request **request);

/* The algorithm of the group's latest collective to have started, as PLAIT_ALGO names it; "auto" if there has
 * been none, and NULL for a NULL group. */
const char *plait_last_algorithm(plait_group *group);

/* A blocking collective that tells every rank what PLAIT_ALGO=adaptive has learned, up to the call before its
 * latest. Entry `from * size + to` of the table becomes the speed at which that pair has lately carried data,
 * beside the group's other transfers, or 0 if that is not known. */
plait_status plait_group_speeds(plait_group *group, double *bytes_per_second);

/* Waits for the request, frees it, and returns its outcome. */
plait_status plait_wait(plait_request *request);

/* Sets `*done` to whether plait_wait would return at once. It neither blocks nor frees the request. */
plait_status plait_test(plait_request *request, int *done);

/* ---- Messages ----
 *
 * Requests and errors are as for collectives, with which messages keep no order. A receive takes the earliest
 * message of its source and tag; one sender's messages do not overtake each other. */

#define PLAIT_ANY_SOURCE (-1)
#define PLAIT_ANY_TAG (-1)

/* The message that a receive was matched with. */
typedef struct plait_envelope {
    int source;
    int tag;
    size_t count;
} plait_envelope;

/* Sends to another rank, with a tag of 0 or more. It finishes when the buffer may be changed, which proves no
 * arrival, and which may not be before the receive is posted. */
plait_status plait_send(plait_group *group, const void *buffer, size_t count, plait_type type,
                        int destination, int tag, plait_request **request);

/* Receives up to `count` elements. `envelope` may be NULL, and otherwise must last until the call finishes. A
 * message that is longer, or of another type, stays for a later receive: this one fails with
 * PLAIT_ERROR_ARGUMENT, and still fills in the envelope. One that waits for PLAIT_ANY_SOURCE fails if any
 * rank is killed or lost, but not for ranks that have finalized or called exit, as long as one is left. */
plait_status plait_recv(plait_group *group, void *buffer, size_t count, plait_type type, int source, int tag,
                        plait_envelope *envelope, plait_request **request);

/* ---- Streams ----
 *
 * For libraries that have their own idea of a job. A stream joins two processes, in both directions, over the
 * same pool of queue pairs as everything else. A NULL config means the environment. */

/* Plain bytes, to be carried to another process by any means. Whoever has them can talk to the listener's. */
typedef struct plait_address {
    unsigned char bytes[112];
} plait_address;

plait_status plait_listen(const plait_config *config, plait_address *address, plait_listener **out);

/* Returns at once, with a stream that can be used at once. If the listener is gone, the stream's calls fail.
 * Both ends take this one's policy and traffic class. The listener may be this process's own: messages are
 * then copied, and no send finishes before its receive is posted. */
plait_status plait_connect(const plait_config *config, const plait_address *address, plait_stream **out);

/* Waits, for at most PLAIT_TIMEOUT, until a process has connected. */
plait_status plait_accept(plait_listener *listener, plait_stream **out);

/* The same without waiting: `*out` is NULL if nobody has. */
plait_status plait_try_accept(plait_listener *listener, plait_stream **out);

/* Streams that were accepted stay open. The others are closed. */
plait_status plait_listener_close(plait_listener *listener);

/* As plait_send and plait_recv, of bytes. */
plait_status plait_stream_send(plait_stream *stream, const void *buffer, size_t bytes, int tag,
                               plait_request **request);
plait_status plait_stream_recv(plait_stream *stream, void *buffer, size_t bytes, int tag,
                               plait_envelope *envelope, plait_request **request);

/* For receive buffers that are read while they fill, by a reader that looks for flags among the data. From
 * now on, where the CPU writes them, it writes each 4 KiB of a message by rising address, and each aligned 8
 * bytes at once. That is slower. What a NIC writes arrives in the NIC's order, cut at the same places. */
plait_status plait_stream_order_writes(plait_stream *stream);

/* Breaks the stream as plait_abort does a group, from any thread. Neither plait_wait on its requests nor
 * plait_stream_close then waits for the other end. */
plait_status plait_stream_abort(plait_stream *stream);

/* Finish the stream's requests first. The other end can still receive what was sent; its other calls fail. */
plait_status plait_stream_close(plait_stream *stream);

/* ---- Going on after a failure ----
 *
 * A group that these calls return replaces the one that they were given, which is broken and still has to be
 * freed. The new one may be freed by plait_group_free or by plait_finalize. Groups may have up to 7,168
 * ranks. */

/* Breaks the group, and may be called from any thread while another waits in it. It waits for no other rank.
 * Calls on the group fail with PLAIT_ERROR_ABORTED here, and with PLAIT_ERROR_PEER on the other ranks. */
plait_status plait_abort(plait_group *group);

/* Makes a group of the ranks that are left, in their old order. Every living rank calls it, once for a group,
 * and all that succeed get the same group. A rank that dies during the call may still be in it, so shrink
 * again if it fails. The call needs a majority of the ranks, or proof that all the others have exited. */
plait_status plait_group_shrink(plait_group *broken, plait_group **survivors);

/* A collective that takes in the processes waiting in plait_join on the sponsor's listener. Other ranks may
 * give a NULL listener. If none waits, it costs one short broadcast, `*next` is NULL and `group` goes on.
 * Otherwise `*next` replaces `group`, with the newcomers as its last ranks. If a rank fails meanwhile,
 * `*next` may lack that rank and the newcomers; ranks that get an error call plait_group_shrink, and arrive
 * at that same group. */
plait_status plait_group_admit(plait_group *group, int sponsor, plait_listener *listener, plait_group **next);

/* Takes the place of plait_init in a newcomer, and waits for at most PLAIT_TIMEOUT to be admitted. `address`
 * is that of the sponsor's listener. PLAIT_RANK, PLAIT_SIZE and PLAIT_ROOT are not used. */
plait_status plait_join(const plait_config *config, const plait_address *address, plait_group **world);

/* ---- Memory ---- */

/* Allocates zeroed, page-aligned memory near the NIC, which RDMA reads and writes without a copy. It counts
 * against the locked-memory limit, serves all of the process's groups and streams, and outlives them. `group`
 * may be NULL while the process has any group, listener or stream. A forked child shares the memory with its
 * parent: it sees later changes, and not a snapshot. */
plait_status plait_alloc(plait_group *group, size_t bytes, void **out);

/* No call may be using the memory. `group` is any live group or NULL, and a NULL `memory` does nothing. */
plait_status plait_free(plait_group *group, void *memory);

/* Lets RDMA use the caller's own memory as it does plait_alloc's, for any buffer that lies wholly inside it.
 * It may have any alignment, must not overlap memory that is allocated or registered, and must stay mapped
 * until plait_deregister. With no RDMA device the call succeeds too. `group` is as for plait_alloc. */
plait_status plait_register(plait_group *group, void *memory, size_t bytes);

/* The same for the bytes of the dma-buf `fd` from `offset` on, which the process has mapped at `memory`. The
 * caller may close `fd` afterwards. A device that takes no dma-buf gives PLAIT_ERROR_DEVICE. */
plait_status plait_register_dmabuf(plait_group *group, void *memory, size_t bytes, int fd, uint64_t offset);

/* Ends the registration that starts at `memory`, on the terms of plait_free. The bytes stay as they are. */
plait_status plait_deregister(plait_group *group, void *memory);

/* ---- GPU memory ----
 *
 * For streams. The CPU never touches it: it moves only by RDMA WRITE on RC, cut at multiples of 4 KiB from
 * the start of the message. The other end may be host or GPU memory. The process needs PLAIT_GPU_MEMORY and
 * PLAIT_REMOTE_WRITE=wide. A registered address gives PLAIT_ERROR_ARGUMENT in any other send, receive or
 * collective, and so do these calls on a stream that RC does not carry. */

/* Registers the bytes of the dma-buf `fd` from `offset` on, which the GPU has at `memory`. The caller may
 * close `fd` afterwards. An `fd` of -1 asks for peer memory. Registrations may overlap, and each serves all
 * of the process's streams. `group` is as for plait_alloc. */
plait_status plait_gpu_register(plait_group *group, void *memory, size_t bytes, int fd, uint64_t offset,
                                plait_gpu_memory **out);

/* No request may be using it. NULL does nothing. */
plait_status plait_gpu_deregister(plait_gpu_memory *memory);

/* As plait_stream_send and plait_stream_recv, for a buffer inside `memory`. NULL means the host's memory. */
plait_status plait_stream_send_gpu(plait_stream *stream, const plait_gpu_memory *memory, const void *buffer,
                                   size_t bytes, int tag, plait_request **request);
plait_status plait_stream_recv_gpu(plait_stream *stream, const plait_gpu_memory *memory, void *buffer,
                                   size_t bytes, int tag, plait_envelope *envelope, plait_request **request);

/* A receive can finish while its bytes are still on their way from the NIC to the GPU. This waits for those
 * of all finished receives into `memory`; `buffer` is any byte of it. It needs nothing of the other end, so
 * it works on a broken stream too, and an abort does not end it. */
plait_status plait_stream_flush(plait_stream *stream, const plait_gpu_memory *memory, const void *buffer,
                                plait_request **request);

/* ---- Counters ---- */

/* The name of counter number `index`, or NULL past the last. docs/api.md says what each counts. */
const char *plait_counter_name(size_t index);

/* Reads a counter of the whole process, while it has any group, listener or stream. */
plait_status plait_process_counter(const char *name, uint64_t *value);

/* Reads one group's share of a counter. */
plait_status plait_group_counter(plait_group *group, const char *name, uint64_t *value);

typedef enum plait_format {
    PLAIT_FORMAT_JSON,
    PLAIT_FORMAT_PROMETHEUS, /* Its text format, version 0.0.4. */
} plait_format;

/* All of the process's counters at one moment. Free `*text` with free. */
plait_status plait_export_counters(plait_format format, char **text);

/* ---- Asking a job from outside ----
 *
 * Neither call joins a job or changes one. docs/observing.md describes what they report. */

/* Reports the ranks on this host that this user may see, with their job's id as the section and their rank as
 * the item. The fields are "size", "pid", "address", and "token", a secret that serves only plait_ask. */
plait_status plait_find_jobs(plait_fact_fn *report, void *user);

/* Asks every rank of a job which calls it is in, whom they wait for, and its counters. Free `*text` with
 * free.
 *
 * `job` is the start of the id of a job on this host, or the "host:port" of some of its ranks, with commas
 * between them. NULL means PLAIT_ROOT, or without that the only job on this host. An address needs
 * PLAIT_TOKEN. A NULL config means the environment. A rank that leaves a question open for `seconds` is
 * reported as silent, and the call fails if none answers. */
plait_status plait_ask(const plait_config *config, const char *job, double seconds, plait_format format,
                       char **text);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
