#include "runtime/status/service.h"

#include "cm/endpoint.h"
#include "cm/rendezvous/address.h"
#include "lib/link/inet.h"
#include "runtime/status/card.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* PLAIT_ROOT is the one address that a user knows without looking, so rank 0 answers there too. */
static void open_door(struct driver *driver, const struct settings *settings, const struct logger *logger)
{
    struct root_address root;

    if (settings->rank || driver->door >= 0 || !*settings->root ||
        root_address_parse(settings->root, &root) != PLAIT_OK)
        return;

    driver->door = root.is_loopback ? inet_socket_at(SOCK_DGRAM, &root.loopback, NULL)
                                    : inet_socket_any(SOCK_DGRAM, root.loopback.sin6_port, NULL);
    if (driver->door < 0)
        log_write(logger, LOG_INFO, "`plait status` cannot ask at %s: %s.", settings->root, strerror(errno));
    else
        driver_ring_background(driver);
}

void service_open(const plait_group *world)
{
    struct runtime *runtime = world->runtime;
    struct logger logger = settings_logger(&world->settings);
    const struct process_name *self = &runtime->engine.environment.control.self;
    uint64_t secret[2];

    arc4random_buf(secret, sizeof secret);

    struct desk *desk = desk_open(runtime, world, secret);

    if (desk)
        desk->card = card_publish(desk, world->settings.root);
    if (!desk || desk->card < 0)
        log_write(&logger, LOG_WARN, "`plait status` will not find this rank: %s.", strerror(errno));
    else
        log_write(&logger, LOG_INFO, "`plait status` can ask job %016" PRIx64 " at %s:%u.", desk->roster->id,
                  self->host, ntohs(self->port));
    open_door(runtime->driver, &world->settings, &logger);
}

void service_close(const plait_group *group)
{
    list_for_each (node, &group->runtime->desks) {
        struct desk *desk = container_of(node, struct desk, node);

        if (desk->roster != group->team.roster)
            continue;
        if (desk->card >= 0)
            close(desk->card);
        desk_close(desk);
    }
}

void service_answer(struct driver *driver, int socket, const void *question, const struct sockaddr_in6 *asker)
{
    struct process_name to = {.ip = asker->sin6_addr, .port = asker->sin6_port};
    struct answer answer;

    if (!desk_answer(&driver->runtime, question, &answer))
        return;

    answer.pid = (uint32_t)getpid();
    answer.waiters = driver->waiters;
    endpoint_transmit(socket, &to, &answer, sizeof answer);
}

void service_abandon(struct driver *driver)
{
    close(driver->door);
    list_for_each (node, &driver->runtime.desks)
        close(container_of(node, struct desk, node)->card);
}
