#include "tests/nccl/proxy.h"

#include "lib/base/random.h"
#include "tests/support/pattern.h"

#include <sched.h>

enum {
    TAG = 5,
    UNWRITTEN = 0x7e
};

struct lane {
    const struct proxy *proxy;
    int number;
    bool is_sender;
    void *comm;
    struct net_buffer slots;
    void *requests[REQUESTS_MAX];
    int posted;
    int done;
};

static uint64_t salt_of(const struct lane *lane, int step)
{
    return hash_combine((uint64_t)lane->number, (uint64_t)step);
}

static size_t length_of(const struct lane *lane, int step)
{
    size_t slot = lane->proxy->slot_bytes;
    const size_t lengths[] = {slot, 0, 1, smaller(slot, 4 * KIB), salt_of(lane, step) % slot};

    return lane->proxy->fills_slots ? slot : lengths[(size_t)(lane->number + step) % LENGTH_OF(lengths)];
}

static size_t offset_of(const struct lane *lane, int step)
{
    return (size_t)(step % lane->proxy->window) * lane->proxy->slot_bytes;
}

static void post(struct lane *lane)
{
    const struct proxy *proxy = lane->proxy;
    int step = lane->posted++;
    char *slot = lane->slots.view + offset_of(lane, step);
    char *address = lane->slots.address + offset_of(lane, step);
    size_t length = length_of(lane, step);

    if (proxy->before_step && !lane->number)
        proxy->before_step(step);
    if (!proxy->is_unchecked && lane->is_sender)
        pattern_fill(slot, length, salt_of(lane, step));
    else if (length < proxy->slot_bytes)
        slot[length] = UNWRITTEN;

    lane->requests[step % proxy->window] =
        lane->is_sender ? net_send(lane->comm, address, length, TAG, lane->slots.memory)
                        : net_receive(lane->comm, address, proxy->slot_bytes, TAG, lane->slots.memory);
}

static void flush(struct lane *lane, int size)
{
    void *address = lane->slots.address + offset_of(lane, lane->done);
    void *request = net_flush(lane->comm, 1, &address, &size, &lane->slots.memory);

    ck_assert_int_eq(request != NULL, size > 0);
    if (request)
        assert_success(net_await(request, NULL));
}

static bool reap(struct lane *lane)
{
    const struct proxy *proxy = lane->proxy;
    size_t length = length_of(lane, lane->done);
    const char *slot = lane->slots.view + offset_of(lane, lane->done);
    int sizes[] = {-1, -1};

    if (!net_is_done(lane->requests[lane->done % proxy->window], sizes))
        return false;
    if ((size_t)sizes[0] != length || sizes[1] != -1)
        ck_abort_msg("a message of %zu bytes was reported as %d and %d", length, sizes[0], sizes[1]);
    if (!lane->is_sender && proxy->receives_on_gpu)
        flush(lane, sizes[0]);
    if (!lane->is_sender && !proxy->is_unchecked) {
        assert_pattern(slot, length, salt_of(lane, lane->done));
        ck_assert(length == proxy->slot_bytes || slot[length] == UNWRITTEN);
    }
    lane->done++;
    return true;
}

static int add_lanes(const struct proxy *proxy, void **comms, bool is_sender, struct lane *lanes)
{
    size_t bytes = (size_t)proxy->window * proxy->slot_bytes;
    int kind =
        (is_sender ? proxy->sends_from_gpu : proxy->receives_on_gpu) ? NCCL_MEMORY_CUDA : NCCL_MEMORY_HOST;
    int count = 0;

    for (; comms && count < proxy->connections; count++) {
        lanes[count] = (struct lane){.proxy = proxy,
                                     .number = count,
                                     .is_sender = is_sender,
                                     .comm = comms[count],
                                     .slots = net_buffer_create(comms[count], bytes, kind)};
    }
    return count;
}

void proxy_run(const struct proxy *proxy)
{
    struct lane *lanes = calloc(2 * (size_t)proxy->connections, sizeof *lanes);
    int count = add_lanes(proxy, proxy->send_comms, true, lanes);

    count += add_lanes(proxy, proxy->receive_comms, false, lanes + count);
    for (int left = count * proxy->steps, before = 0; left; before = left) {
        for (struct lane *lane = lanes; lane < lanes + count; lane++) {
            while (lane->posted < proxy->steps && lane->posted < lane->done + proxy->window)
                post(lane);
            left -= lane->done < lane->posted && reap(lane);
        }
        if (left == before)
            sched_yield();
    }

    if (proxy->before_step)
        proxy->before_step(proxy->steps);
    for (struct lane *lane = lanes; lane < lanes + count; lane++)
        net_buffer_free(lane->comm, &lane->slots);
    free(lanes);
}

void proxy_run_pair(struct proxy proxy)
{
    void **comms = calloc((size_t)proxy.connections, sizeof *comms);

    *(this_rank ? &proxy.send_comms : &proxy.receive_comms) = comms;
    net_open_pair(proxy.connections, comms);
    proxy_run(&proxy);
    for (int index = 0; index < proxy.connections; index++)
        net_close(comms[index]);
    free(comms);
}
