/* Connects through rdma_cm. The QP stays ours: rdma_cm supplies only the path, the PSNs and the handshake. */
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/link/inet.h"
#include "lib/link/verbs/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <rdma/rdma_cma.h>
#include <string.h>

/* A storm of first connects may be slow, but a job that is reconnecting stands still. */
#define PATIENCE (8 * SECOND)
#define PATIENCE_AFTER_A_FAILURE SECOND
#define CHECK_PERIOD (100 * MILLISECOND)

enum {
    RESOLVE_MILLISECONDS = 2000,
    BACKLOG = 1024
};

static struct sockaddr *native(struct sockaddr_in6 address, struct sockaddr_storage *storage)
{
    inet_native(&address, storage);
    return (struct sockaddr *)storage;
}

/* Keeps the listener if `address` belongs to our port. */
static bool bind_listener(struct verbs_link *link, struct sockaddr_in6 address)
{
    struct sockaddr_storage storage;
    struct rdma_cm_id *id;

    if (rdma_create_id(link->cm_events, &id, NULL, RDMA_PS_TCP) != 0)
        return false;

    errno = EADDRNOTAVAIL;
    if (rdma_bind_addr(id, native(address, &storage)) != 0 || !id->verbs ||
        strcmp(id->verbs->device->name, link->port.device) != 0 || id->port_num != link->port.number) {
        int error = errno;

        rdma_destroy_id(id);
        errno = error;
        return false;
    }

    link->cm_listener = id;
    link->cm_address = address;
    link->cm_address.sin6_port = rdma_get_src_port(id);
    return true;
}

/* On RoCE the GID is the address. On InfiniBand it is that of the port's IPoIB interface. */
static bool bind_to_port(struct verbs_link *link)
{
    struct sockaddr_in6 address = {.sin6_family = AF_INET6};
    struct ifaddrs *interfaces;

    if (link->port.fabric != FABRIC_INFINIBAND) {
        memcpy(&address.sin6_addr, link->port.gid.gid.raw, sizeof address.sin6_addr);
        if (IN6_IS_ADDR_LINKLOCAL(&address.sin6_addr))
            address.sin6_scope_id = link->port.gid.ndev_ifindex;
        return bind_listener(link, address);
    }

    if (getifaddrs(&interfaces) != 0)
        return false;
    for (struct ifaddrs *each = interfaces; each && !link->cm_listener; each = each->ifa_next) {
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET)
            bind_listener(link, inet_mapped(each->ifa_addr));
    }
    freeifaddrs(interfaces);
    return link->cm_listener;
}

plait_status verbs_cm_listen(struct verbs_link *link)
{
    errno = ENOSYS;
    if (link->api->has_rdma_cm)
        link->cm_events = rdma_create_event_channel();

    if (!link->cm_events || fcntl(link->cm_events->fd, F_SETFL, O_NONBLOCK) != 0 || !bind_to_port(link) ||
        rdma_listen(link->cm_listener, BACKLOG) != 0)
        return fail(PLAIT_ERROR_DEVICE, "rdma_cm cannot listen on %s: %s.", link->base.name, strerror(errno));

    link->cm_offered = true;
    return PLAIT_OK;
}

void verbs_cm_stop(struct verbs_link *link)
{
    if (link->cm_listener)
        rdma_destroy_id(link->cm_listener);
    if (link->cm_events)
        rdma_destroy_event_channel(link->cm_events);
    link->cm_listener = NULL;
    link->cm_events = NULL;
}

void verbs_cm_forget(struct verbs_channel *channel)
{
    struct verbs_link *link = verbs_link_of(channel->base.link);

    /* With several rails the owner gives up before PATIENCE ends, and would do so on this one for ever. */
    if (channel->state != VERBS_UP && channel->cm_since &&
        link->next_cm_check - channel->cm_since > PATIENCE_AFTER_A_FAILURE)
        link->has_failed = true;

    if (channel->cm_id)
        rdma_destroy_id(channel->cm_id);
    channel->cm_id = NULL;
    channel->cm_since = 0;
}

static void fail_without_route(struct verbs_channel *channel, const char *reason)
{
    struct verbs_link *link = verbs_link_of(channel->base.link);

    verbs_fail(channel, "rdma_cm found no route (%s)", reason);
    if (link->cm_offered && link->settings->connect == CONNECT_AUTO) {
        link->cm_offered = false;
        log_write(link->logger, LOG_WARN, "On %s, %s. Connecting by QP numbers from now on.", link->base.name,
                  channel->failure);
    }
}

/* The end that reconnects may not be the one whose QP failed. */
static uint64_t patience_of(const struct verbs_channel *channel)
{
    bool has_failed = verbs_link_of(channel->base.link)->has_failed || channel->remote.has_failed;

    return has_failed ? PATIENCE_AFTER_A_FAILURE : PATIENCE;
}

/* The kernel waits for seconds before it repeats a lost request, and on Soft-RoCE a port that has been down
 * may never send one again. The handshake's timer keeps `service` coming meanwhile. */
void verbs_cm_check_silence(struct verbs_link *link, uint64_t now)
{
    if (now < link->next_cm_check || link->settings->connect != CONNECT_AUTO)
        return;

    link->next_cm_check = now + CHECK_PERIOD;
    list_for_each (node, &link->open) {
        struct verbs_channel *channel = container_of(node, struct verbs_channel, node);

        if (channel->state != VERBS_CONNECTING || !channel->cm_id)
            continue;
        if (!channel->cm_since)
            channel->cm_since = now;
        if (now - channel->cm_since >= patience_of(channel))
            fail_without_route(channel, "its request got no answer");
    }
}

void verbs_cm_connect(struct verbs_channel *channel)
{
    struct verbs_link *link = verbs_link_of(channel->base.link);
    struct sockaddr_in6 source = link->cm_address;
    struct sockaddr_in6 target = link->cm_address;
    struct sockaddr_storage source_storage;
    struct sockaddr_storage target_storage;

    source.sin6_port = 0;
    target.sin6_addr = channel->remote.cm_ip;
    target.sin6_port = channel->remote.cm_port;

    if (rdma_create_id(link->cm_events, &channel->cm_id, channel, RDMA_PS_TCP) != 0 ||
        rdma_set_option(channel->cm_id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &channel->traffic_class,
                        sizeof channel->traffic_class) != 0 ||
        rdma_resolve_addr(channel->cm_id, native(source, &source_storage), native(target, &target_storage),
                          RESOLVE_MILLISECONDS) != 0)
        fail_without_route(channel, strerror(errno));
}

static struct rdma_conn_param parameters_of(const struct verbs_channel *channel)
{
    return (struct rdma_conn_param){
        .private_data = &channel->remote.cookie,
        .private_data_len = sizeof channel->remote.cookie,
        .retry_count = RETRY_COUNT,
        .rnr_retry_count = RNR_RETRY_FOR_EVER,
        .srq = channel->qp->srq != NULL,
        .qp_num = channel->qp->qp_num,
    };
}

static bool start_on_resolved_path(struct verbs_channel *channel)
{
    const struct verbs_api *api = verbs_link_of(channel->base.link)->api;
    struct ibv_qp_attr initial = {.qp_state = IBV_QPS_INIT};
    struct ibv_qp_attr ready = {.qp_state = IBV_QPS_RTR};
    struct ibv_qp_attr sending = {.qp_state = IBV_QPS_RTS};
    int initial_mask;
    int unused_mask;

    /* The step to INIT is repeated for the partition key, which comes with the path. */
    if (rdma_init_qp_attr(channel->cm_id, &initial, &initial_mask) != 0 ||
        rdma_init_qp_attr(channel->cm_id, &ready, &unused_mask) != 0 ||
        rdma_init_qp_attr(channel->cm_id, &sending, &unused_mask) != 0 ||
        api->modify_qp(channel->qp, &initial, initial_mask) != 0)
        return false;

    ready.sq_psn = sending.sq_psn;
    return verbs_start_qp(channel, &ready);
}

static void accept_request(struct verbs_link *link, struct rdma_cm_id *id, uint64_t cookie)
{
    list_for_each (node, &link->open) {
        struct verbs_channel *channel = container_of(node, struct verbs_channel, node);

        if (channel->state != VERBS_CONNECTING || channel->cm_id || channel->local.cookie != cookie)
            continue;

        struct rdma_conn_param parameters = parameters_of(channel);

        id->context = channel;
        channel->cm_id = id;
        if (start_on_resolved_path(channel) && rdma_accept(id, &parameters) == 0)
            verbs_came_up(channel);
        else
            verbs_fail(channel, "rdma_cm could not accept: %s", strerror(errno));
        return;
    }

    rdma_reject(id, NULL, 0);
    rdma_destroy_id(id);
}

static void continue_connecting(struct verbs_channel *channel, enum rdma_cm_event_type type, int status)
{
    struct rdma_conn_param parameters = parameters_of(channel);

    switch (type) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
        if (rdma_resolve_route(channel->cm_id, RESOLVE_MILLISECONDS) != 0)
            fail_without_route(channel, strerror(errno));
        break;
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
        if (rdma_connect(channel->cm_id, &parameters) != 0)
            verbs_fail(channel, "rdma_cm could not connect: %s", strerror(errno));
        break;
    case RDMA_CM_EVENT_CONNECT_RESPONSE:
        if (start_on_resolved_path(channel) && rdma_establish(channel->cm_id) == 0)
            verbs_came_up(channel);
        else
            verbs_fail(channel, "rdma_cm could not establish the connection: %s", strerror(errno));
        break;
    case RDMA_CM_EVENT_ADDR_ERROR:
    case RDMA_CM_EVENT_ROUTE_ERROR:
    case RDMA_CM_EVENT_UNREACHABLE:
        fail_without_route(channel, rdma_event_str(type));
        break;
    default:
        verbs_fail(channel, "rdma_cm reported %s with status %d", rdma_event_str(type), status);
    }
}

/* The control endpoint, not rdma_cm, ends connections, so an id goes as soon as its work is done. While the
 * peer keeps one, its kernel takes any new connection of the same QP for a stale one, and a recycled QP is
 * refused. */
void verbs_cm_handle_events(struct verbs_link *link)
{
    struct rdma_cm_event *event;

    while (rdma_get_cm_event(link->cm_events, &event) == 0) {
        struct rdma_cm_event copy = *event;
        struct verbs_channel *channel = copy.id->context;
        uint64_t cookie = 0;

        if (copy.event == RDMA_CM_EVENT_CONNECT_REQUEST && copy.param.conn.private_data_len >= sizeof cookie)
            memcpy(&cookie, copy.param.conn.private_data, sizeof cookie);
        /* First, because destroying an id waits for this. */
        rdma_ack_cm_event(event);

        if (copy.event == RDMA_CM_EVENT_CONNECT_REQUEST)
            accept_request(link, copy.id, cookie);
        else if (channel && channel->state == VERBS_CONNECTING)
            continue_connecting(channel, copy.event, copy.status);
        if (channel && channel->state == VERBS_UP)
            verbs_cm_forget(channel);
    }
}
