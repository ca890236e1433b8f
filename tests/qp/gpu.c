#include "tests/qp/gpu.h"

#include "lib/base/random.h"
#include "runtime/dial.h"
#include "runtime/gpu.h"

#include <stdlib.h>

enum {
    MARGIN = 128
};

void configure_gpu(int profile, int ranks)
{
    setenv("HWLOC_SYNTHETIC", "pu:1", false);
    configure(profile, ranks);
    options.host.peer_memory = true;
    set("PLAIT_GPU_MEMORY", "on");
    set("PLAIT_REMOTE_WRITE", "wide");
}

struct memory memory_create(int rank, enum memory_kind kind, size_t size)
{
    const struct rank *owner = &cluster->ranks[rank];
    struct memory memory = {.kind = kind, .size = size};

    if (kind >= MEMORY_REGISTERED) {
        memory.base = calloc(1, size);
        ck_assert_ptr_nonnull(memory.base);
        if (kind == MEMORY_REGISTERED)
            assert_ok(plait_register(owner->world, memory.base, size));
        return memory;
    }

    memory.gpu = sim_gpu_allocate(owner->host, size);
    ck_assert_ptr_nonnull(memory.gpu);
    memory.base = sim_gpu_address(memory.gpu);

    bool has_dmabuf = kind == MEMORY_DMABUF && !options.sim.profile->lacks_dmabuf;

    assert_ok(plait_gpu_register(owner->world, memory.base, size,
                                 has_dmabuf ? sim_gpu_dmabuf(memory.gpu) : -1, 0, &memory.handle));
    return memory;
}

void memory_free(int rank, struct memory *memory)
{
    if (memory->kind == MEMORY_REGISTERED)
        assert_ok(plait_deregister(cluster->ranks[rank].world, memory->base));
    if (memory->gpu)
        assert_ok(plait_gpu_deregister(memory->handle));
    else
        free(memory->base);
}

/* The public listen and connect need a real process. */
struct line line_open(int caller, int listener)
{
    struct runtime *runtime = &cluster->ranks[listener].runtime;
    struct line line = {.ranks = {caller, listener}};
    plait_listener ear = {.runtime = runtime, .settings = settings, .id = random_next(&runtime->random)};
    struct listener_address address = {.listener_id = ear.id,
                                       .allows_gpu = gpu_access_of(runtime) ||
                                                     gpu_access_of(&cluster->ranks[caller].runtime),
                                       .name = runtime->engine.environment.control.self};
    uint64_t deadline = now() + 10 * SECOND;

    list_init(&ear.backlog);
    list_append(&runtime->listeners, &ear.node);
    assert_ok(dial_call(&cluster->ranks[caller].runtime, &settings, &address, &line.ends[0]));
    while (!ear.backlog_length || !line.ends[0]->answered) {
        ck_assert_uint_lt(now(), deadline);
        cluster_advance(cluster, MILLISECOND);
    }
    line.ends[1] = container_of(list_pop(&ear.backlog), plait_stream, node);
    list_remove(&ear.node);
    return line;
}

void line_close(struct line *line)
{
    for (int end = 0; end < 2; end++) {
        dial_hang_up(line->ends[end]);
        assert_ok(group_dispose(&line->ends[end]->group, __func__));
    }
}

/* What the receiver's memory should hold in the end. No two chunks are alike. */
static char *contents_of(const struct message *message)
{
    char *contents = calloc(1, message->to.size + sizeof(uint64_t));
    uint64_t state = (uint64_t)message->tag;

    ck_assert_ptr_nonnull(contents);
    for (size_t offset = 0; offset < message->bytes; offset += sizeof state) {
        uint64_t word = random_next(&state) | 1;

        memcpy(contents + MARGIN + offset, &word, smaller(sizeof word, message->bytes - offset));
    }
    return contents;
}

struct message message_create(struct line *line, enum memory_kind from, enum memory_kind to, size_t bytes)
{
    static int tags;
    size_t size = bytes + 2 * (size_t)MARGIN;
    struct message message = {.line = line,
                              .bytes = bytes,
                              .tag = ++tags,
                              .from = memory_create(line->ranks[0], from, size),
                              .to = memory_create(line->ranks[1], to, size)};
    char *contents = contents_of(&message);

    if (message.from.gpu)
        sim_gpu_write(message.from.gpu, 0, contents, size);
    else
        memcpy(message.from.base, contents, size);
    free(contents);
    return message;
}

void message_send(struct message *message)
{
    assert_ok(plait_stream_send_gpu(message->line->ends[0], message->from.handle, message->from.base + MARGIN,
                                    message->bytes, message->tag, &message->send));
}

void message_receive(struct message *message)
{
    assert_ok(plait_stream_recv_gpu(message->line->ends[1], message->to.handle, message->to.base + MARGIN,
                                    message->bytes + MARGIN, message->tag, &message->envelope,
                                    &message->receive));
}

static void assert_arrived(const struct message *message)
{
    const struct memory *to = &message->to;
    char *expected = contents_of(message);
    char *seen = malloc(to->size);
    plait_request *flush;

    ck_assert_ptr_nonnull(seen);
    if (to->gpu) {
        assert_ok(plait_stream_flush(message->line->ends[1], to->handle, to->base, &flush));
        assert_ok(await(flush));
        sim_gpu_read(to->gpu, 0, seen, to->size);
    }
    ck_assert_uint_eq(message->envelope.count, message->bytes);
    ck_assert_msg(!memcmp(to->gpu ? seen : to->base, expected, to->size),
                  "%zu bytes from kind %d to %d are wrong", message->bytes, message->from.kind, to->kind);
    free(seen);
    free(expected);
}

void message_finish(struct message *message)
{
    assert_ok(await(message->send));
    /* The buffer is the caller's again, so nothing may be read from it later. */
    if (!message->from.gpu)
        memset(message->from.base, 0, message->from.size);
    assert_ok(await(message->receive));
    assert_arrived(message);
    message_free(message);
}

void message_free(struct message *message)
{
    memory_free(message->line->ranks[0], &message->from);
    memory_free(message->line->ranks[1], &message->to);
}
