/* The verbs table over libibverbs. */
#include "lib/link/verbs/api.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The inode that Linux gives its first user namespace. */
#define FIRST_USER_NAMESPACE 0xeffffffdU

static struct ibv_device **get_device_list(const struct verbs_api *api, int *count)
{
    (void)api;
    return ibv_get_device_list(count);
}

/* Where the kernel copies pinned pages on fork, ibv_fork_init would only hide them from the child. It fails
 * once another library has registered memory, and then there is nothing more to try. */
static void prepare_for_fork(void)
{
    if (ibv_is_fork_initialized() == IBV_FORK_DISABLED)
        ibv_fork_init();
}

static bool make_non_blocking(int descriptor)
{
    int flags = fcntl(descriptor, F_GETFL);

    return flags >= 0 && fcntl(descriptor, F_SETFL, flags | O_NONBLOCK) == 0;
}

static struct ibv_context *open_device(struct ibv_device *device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare_for_fork);

    struct ibv_context *context = ibv_open_device(device);

    if (!context || make_non_blocking(context->async_fd))
        return context;

    int error = errno;

    ibv_close_device(context);
    errno = error;
    return NULL;
}

static struct ibv_comp_channel *create_comp_channel(struct ibv_context *context)
{
    struct ibv_comp_channel *channel = ibv_create_comp_channel(context);

    if (!channel || make_non_blocking(channel->fd))
        return channel;

    int error = errno;

    ibv_destroy_comp_channel(channel);
    errno = error;
    return NULL;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *out)
{
    return ibv_query_port(context, port, out);
}

static int query_gid(struct ibv_context *context, uint8_t port, uint32_t index, struct ibv_gid_entry *out)
{
    return ibv_query_gid_ex(context, port, index, out, 0);
}

static struct ibv_mr *reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
    return ibv_reg_mr(pd, address, length, access);
}

/* CAP_IPC_LOCK lifts the limit, but not for the root of a user namespace. */
static bool may_lock_without_limit(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    struct stat user_namespace;

    if (syscall(SYS_capget, &header, sets) != 0 || !(sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)))
        return false;
    return stat("/proc/self/ns/user", &user_namespace) != 0 || user_namespace.st_ino == FIRST_USER_NAMESPACE;
}

static size_t lockable_memory(const struct verbs_api *api)
{
    struct rlimit limit;

    (void)api;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY || may_lock_without_limit())
        return SIZE_MAX;
    return limit.rlim_cur;
}

/* The files that NCCL looks for: of nvidia_peermem, and of its two forerunners. */
static bool has_peer_memory(const struct verbs_api *api)
{
    (void)api;
    return access("/sys/module/nvidia_peermem/version", F_OK) == 0 ||
           access("/sys/kernel/mm/memory_peers/nv_mem/version", F_OK) == 0 ||
           access("/sys/kernel/mm/memory_peers/nv_mem_nc/version", F_OK) == 0;
}

const struct verbs_api system_verbs = {
    .get_device_list = get_device_list,
    .free_device_list = ibv_free_device_list,
    .open_device = open_device,
    .close_device = ibv_close_device,
    .query_device = ibv_query_device,
    .query_port = query_port,
    .query_gid = query_gid,

    .alloc_pd = ibv_alloc_pd,
    .dealloc_pd = ibv_dealloc_pd,
    .reg_mr = reg_mr,
    .reg_dmabuf_mr = ibv_reg_dmabuf_mr,
    .dereg_mr = ibv_dereg_mr,

    .create_comp_channel = create_comp_channel,
    .destroy_comp_channel = ibv_destroy_comp_channel,
    .create_cq = ibv_create_cq,
    .destroy_cq = ibv_destroy_cq,
    .get_cq_event = ibv_get_cq_event,
    .ack_cq_events = ibv_ack_cq_events,

    .create_srq = ibv_create_srq,
    .destroy_srq = ibv_destroy_srq,
    .create_qp = ibv_create_qp,
    .modify_qp = ibv_modify_qp,
    .destroy_qp = ibv_destroy_qp,
    .create_ah = ibv_create_ah,
    .destroy_ah = ibv_destroy_ah,

    .get_async_event = ibv_get_async_event,
    .ack_async_event = ibv_ack_async_event,

    .lockable_memory = lockable_memory,
    .has_peer_memory = has_peer_memory,
    .has_rdma_cm = true,
};
