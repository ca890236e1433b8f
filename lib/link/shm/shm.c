#include "lib/link/shm/shm.h"

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/list.h"
#include "lib/base/numbers.h"
#include "lib/link/shm/doorbell.h"
#include "lib/link/shm/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHANNEL_BYTES sizeof(struct shared_channel)
/* Each end answers for half of a channel. */
#define OWN_BYTES (CHANNEL_BYTES / 2)

enum {
    ADDRESS_DOORBELL = 0,
    ADDRESS_COOKIE = 1
};

_Static_assert(BLOCK_PAYLOAD + LINK_HEADER_MAX <= RING_PACKET_MAX, "a block must hold any packet");

enum shm_state {
    SHM_OPEN,
    SHM_OFFERING, /* The active end is trying to hand the memory over. */
    SHM_AWAITING, /* The passive end waits for it. */
    SHM_ATTACHED, /* `up` is owed. */
    SHM_UP,
    SHM_FAILING, /* `failed` is owed. */
    SHM_FAILED,
    SHM_CLOSING,
};

struct shm_channel {
    struct channel base;
    struct list node; /* In `up`, or else in `changing`. */
    enum shm_state state;
    bool held;
    bool short_of_room;
    struct ring_reader reader;
    struct block_stock stock;
    struct shared_channel *shared;
    int memory;
    int error;
    uint64_t cookie;
    struct channel_address remote;
    struct ring_writer writer;
};

struct shm_link {
    struct link base;
    uint64_t doorbell_name;
    size_t max_memory;
    size_t set_aside;
    struct list up;
    struct list changing;
};

static struct shm_link *link_of(struct link *link)
{
    return container_of(link, struct shm_link, base);
}

static struct shm_channel *channel_of(struct channel *channel)
{
    return container_of(channel, struct shm_channel, base);
}

static void enter(struct shm_channel *channel, enum shm_state state)
{
    struct shm_link *link = link_of(channel->base.link);

    channel->state = state;
    list_move_last(state == SHM_UP ? &link->up : &link->changing, &channel->node);
}

static void give_up(struct shm_channel *channel, int error)
{
    channel->error = error;
    enter(channel, SHM_FAILING);
}

static struct channel *shm_open_channel(struct link *link, void *owner, struct channel_wish wish)
{
    struct shm_channel *channel = calloc(1, sizeof *channel);

    (void)wish;
    if (!channel)
        return NULL;

    channel->base = (struct channel){.link = link, .owner = owner};
    channel->memory = -1;
    arc4random_buf(&channel->cookie, sizeof channel->cookie);
    list_append(&link_of(link)->changing, &channel->node);
    return &channel->base;
}

static void shm_describe(struct channel *channel, struct channel_address *out)
{
    *out = (struct channel_address){.words = {[ADDRESS_DOORBELL] = link_of(channel->link)->doorbell_name,
                                              [ADDRESS_COOKIE] = channel_of(channel)->cookie}};
}

static bool map_rings(struct shm_channel *channel, int memory, bool active)
{
    struct shared_channel *shared = mmap(NULL, CHANNEL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);

    if (shared == MAP_FAILED)
        return false;

    madvise(shared, CHANNEL_BYTES, MADV_DONTFORK);
    channel->base.link->registrar.used += OWN_BYTES;
    channel->shared = shared;
    ring_attach(shared, active, &channel->stock, &channel->writer, &channel->reader);
    return true;
}

static void offer(struct shm_channel *channel)
{
    int error = doorbell_ring(channel->base.link->data_fd, channel->remote.words[ADDRESS_DOORBELL],
                              channel->remote.words[ADDRESS_COOKIE], channel->memory);

    if (error == EAGAIN || error == ETOOMANYREFS)
        return;

    close(channel->memory);
    channel->memory = -1;
    if (error)
        give_up(channel, error);
    else
        enter(channel, SHM_ATTACHED);
}

static void shm_connect(struct channel *base, const struct channel_address *remote,
                        const struct sockaddr_in6 *host, bool active)
{
    struct shm_channel *channel = channel_of(base);

    (void)host;
    channel->remote = *remote;
    channel->state = active ? SHM_OFFERING : SHM_AWAITING;
    if (!active)
        return;

    /* Allocated now and sealed against shrinking, so that no later access can raise a bus error. */
    channel->memory = memfd_create("plait", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (channel->memory < 0 || TEMP_FAILURE_RETRY(fallocate(channel->memory, 0, 0, CHANNEL_BYTES)) != 0 ||
        fcntl(channel->memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0 ||
        !map_rings(channel, channel->memory, true))
        give_up(channel, errno);
    else
        offer(channel);
}

static void attach(struct shm_link *link, uint64_t cookie, int memory)
{
    struct stat status;

    list_for_each (node, &link->changing) {
        struct shm_channel *channel = container_of(node, struct shm_channel, node);

        if (channel->state != SHM_AWAITING || channel->cookie != cookie)
            continue;

        if (fstat(memory, &status) != 0 || (size_t)status.st_size != CHANNEL_BYTES)
            give_up(channel, EPROTO);
        else if (!map_rings(channel, memory, false))
            give_up(channel, errno);
        else
            enter(channel, SHM_ATTACHED);
        return;
    }
}

static void answer_doorbell(struct shm_link *link)
{
    uint64_t cookie;
    int memory;

    for (int turn = 0; turn < RING_SLOTS && doorbell_answer(link->base.data_fd, &cookie, &memory); turn++) {
        if (memory >= 0) {
            attach(link, cookie, memory);
            close(memory);
        }
    }
}

static void shm_close(struct channel *channel, bool quiet)
{
    (void)quiet;
    enter(channel_of(channel), SHM_CLOSING);
}

static void free_channel(struct shm_channel *channel)
{
    if (channel->shared) {
        munmap(channel->shared, CHANNEL_BYTES);
        channel->base.link->registrar.used -= OWN_BYTES;
    }
    if (channel->memory >= 0)
        close(channel->memory);
    list_remove(&channel->node);
    free(channel);
}

static inline void wake_peer_if(struct shm_channel *channel, enum ring_sleep depth)
{
    _Atomic uint32_t *sleep = &channel->writer.ring->reader_sleep;

    if (atomic_load(sleep) >= depth && atomic_exchange(sleep, RING_AWAKE) != RING_AWAKE)
        doorbell_ring(channel->base.link->data_fd, channel->remote.words[ADDRESS_DOORBELL], 0, -1);
}

static void *shm_claim(struct channel *base, uint32_t length)
{
    struct shm_channel *channel = channel_of(base);
    void *packet = ring_claim(&channel->writer, length);

    channel->short_of_room = !packet;
    return packet;
}

static void shm_publish(struct channel *base, void *packet)
{
    struct shm_channel *channel = channel_of(base);

    ring_publish(&channel->writer, packet);
    wake_peer_if(channel, RING_WAITS_FOR_PACKET);
}

static void shm_release(struct channel *base)
{
    struct shm_channel *channel = channel_of(base);

    channel->held = false;
    if (ring_release(&channel->reader))
        wake_peer_if(channel, RING_WAITS_FOR_ROOM_TOO);
}

/* Returns whether the channel changed. */
static bool advance(struct shm_channel *channel, const struct link_events *events)
{
    void *owner = channel->base.owner;

    if (channel->state == SHM_OFFERING)
        offer(channel);

    switch (channel->state) {
    case SHM_ATTACHED:
        enter(channel, SHM_UP);
        events->up(owner);
        return true;
    case SHM_FAILING:
        channel->state = SHM_FAILED;
        /* Without memory yet, or with it refused by the peer's socket, sharing is not to be had. */
        events->failed(owner, channel->error == EPROTO ? CHANNEL_BROKEN : CHANNEL_UNREACHABLE,
                       strerror(channel->error));
        return true;
    case SHM_CLOSING:
        free_channel(channel);
        events->closed(owner);
        return true;
    default:
        return false;
    }
}

static bool any_in_state(struct shm_link *link, enum shm_state state)
{
    list_for_each (node, &link->changing) {
        if (container_of(node, struct shm_channel, node)->state == state)
            return true;
    }
    return false;
}

static __attribute__((noinline)) bool advance_all(struct shm_link *link)
{
    bool changed = false;

    if (any_in_state(link, SHM_AWAITING))
        answer_doorbell(link);
    list_for_each (node, &link->changing)
        changed |= advance(container_of(node, struct shm_channel, node), link->base.events);
    return changed;
}

/* One packet a channel: its handler's caller can then post the receive that the next packet is for. */
static bool shm_poll(struct link *base)
{
    struct shm_link *link = link_of(base);
    bool busy = !list_is_empty(&link->changing) && advance_all(link);

    list_for_each (node, &link->up) {
        struct shm_channel *channel = container_of(node, struct shm_channel, node);
        uint32_t length;

        if (channel->held || !ring_has_packet(&channel->reader))
            continue;

        const void *packet = ring_take(&channel->reader, &length);

        busy = true;
        if (!packet)
            give_up(channel, EPROTO);
        else if (base->events->packet(channel->base.owner, packet, length) == PACKET_HELD)
            channel->held = true;
        else
            shm_release(&channel->base);
    }
    return busy;
}

static void shm_arm(struct link *base)
{
    struct shm_link *link = link_of(base);

    answer_doorbell(link);
    list_for_each (node, &link->up) {
        struct shm_channel *channel = container_of(node, struct shm_channel, node);

        /* Orders this before our next look at the ring, as the peer orders its writes before looking here. */
        atomic_store(&channel->reader.ring->reader_sleep,
                     channel->short_of_room ? RING_WAITS_FOR_ROOM_TOO : RING_WAITS_FOR_PACKET);
    }
}

/* Nothing says when a peer's full socket has room again, so an offer is repeated on a timer. */
static uint64_t shm_service(struct link *base, uint64_t now)
{
    return any_in_state(link_of(base), SHM_OFFERING) ? now + MILLISECOND : NEVER;
}

static void shm_abandon(struct link *base)
{
    close(base->data_fd);
}

static void shm_destroy(struct link *base)
{
    struct shm_link *link = link_of(base);

    list_append_all(&link->changing, &link->up);
    list_for_each (node, &link->changing)
        free_channel(container_of(node, struct shm_channel, node));
    close(base->data_fd);
    free(link);
}

static const struct link_ops shm_ops = {
    .open = shm_open_channel,
    .describe = shm_describe,
    .connect = shm_connect,
    .close = shm_close,
    .claim = shm_claim,
    .publish = shm_publish,
    .release = shm_release,
    .poll = shm_poll,
    .arm = shm_arm,
    .service = shm_service,
    .abandon = shm_abandon,
    .destroy = shm_destroy,
};

static uint32_t channels_in(size_t bytes)
{
    return (uint32_t)smaller(bytes / OWN_BYTES, UINT16_MAX);
}

plait_status shm_link_create(size_t max_memory, struct link **out)
{
    struct shm_link *link = malloc(sizeof *link);

    if (!link)
        return fail_out_of_memory();

    arc4random_buf(&link->doorbell_name, sizeof link->doorbell_name);
    link->base = (struct link){
        .ops = &shm_ops,
        .kind = LINK_SHM,
        .name = "shared memory",
        .payload_max = BLOCK_PAYLOAD,
        .channels_max = channels_in(max_memory),
        .data_fd = doorbell_open(link->doorbell_name),
        .service_fd = -1,
    };
    if (link->base.data_fd < 0) {
        plait_status status = fail_errno("open the socket that shared memory needs");

        free(link);
        return status;
    }

    link->max_memory = max_memory;
    link->set_aside = 0;
    list_init(&link->up);
    list_init(&link->changing);
    *out = &link->base;
    return PLAIT_OK;
}

bool shm_link_set_aside(struct link *base, size_t bytes, uint32_t channels)
{
    struct shm_link *link = link_of(base);
    size_t aside = link->set_aside + bytes;

    if (aside > link->max_memory / 2 || channels_in(link->max_memory - aside) < channels)
        return false;

    link->set_aside = aside;
    base->channels_max = channels_in(link->max_memory - aside);
    return true;
}

void shm_link_take_back(struct link *base, size_t bytes)
{
    struct shm_link *link = link_of(base);

    link->set_aside -= bytes;
    base->channels_max = channels_in(link->max_memory - link->set_aside);
}

uint64_t shm_link_doorbell(struct link *link)
{
    return link_of(link)->doorbell_name;
}
