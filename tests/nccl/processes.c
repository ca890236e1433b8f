/* The part of the driver that starts processes and connects them. */
#include "tests/nccl/driver.h"

#include <sched.h>

enum {
    CONNECTIONS_MAX = 64
};

static char (*handles)[NCCL_HANDLE_BYTES];
static void (*preparation)(void);
static void (*job)(void);

static void run_one(void)
{
    if (preparation)
        preparation();
    net_load(net_version);
    assert_success(net_init(NCCL_UNDEFINED));
    job();
    if (net)
        net_finalize();
}

void run_with_plugin(int version, int size, void (*prepare)(void), void (*body)(void))
{
    handles = shared_memory(CONNECTIONS_MAX * sizeof *handles);
    net_version = version;
    preparation = prepare;
    job = body;
    set_variable("NCCL_SOCKET_IFNAME", "=lo");
    run_processes(size, run_one);
    assert_no_rank_logged();
}

/* One thread takes turns among all that are unfinished, as NCCL's service thread does. */
void net_open(int sender, int receiver, int count, void **send_comms, void **receive_comms)
{
    void *listeners[CONNECTIONS_MAX] = {NULL};
    bool is_connected[CONNECTIONS_MAX] = {false};
    int missing = count * ((this_rank == sender) + (this_rank == receiver));

    for (int index = 0; index < count && this_rank == receiver; index++)
        listeners[index] = net_listen(handles[index]);
    meet_other_ranks();

    for (int index = 0; missing; index = (index + 1) % count) {
        if (listeners[index] && (receive_comms[index] = net_try_accept(listeners[index]))) {
            assert_success(net->ending.close_listener(listeners[index]));
            listeners[index] = NULL;
            missing--;
        }
        if (this_rank == sender && !is_connected[index] &&
            (send_comms[index] = net_try_connect(handles[index]))) {
            is_connected[index] = true;
            missing--;
        }
        sched_yield();
    }
    /* The sender makes no call while the receiver finishes. */
    meet_other_ranks();
}

void net_open_pair(int count, void **comms)
{
    net_open(1, 0, count, comms, comms);
}

void net_close(void *comm)
{
    assert_success(this_rank ? net->ending.close_send(comm) : net->ending.close_receive(comm));
}
