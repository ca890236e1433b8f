#include "backends/nccl/plugin.h"

#include "backends/nccl/settings.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned starts;
static plait_config *config;
static plait_listener *anchor; /* Nobody calls it. It keeps the pool open between connections. */
static struct net_device device;

static nccl_result open_pool(void)
{
    plait_address unused;
    nccl_result result = net_settings_read(&config);

    if (result != NCCL_SUCCESS)
        return result;

    result = net_device_survey(config, &device);
    if (result == NCCL_SUCCESS)
        result = net_result(plait_listen(config, &unused, &anchor));
    if (result != NCCL_SUCCESS)
        plait_config_free(config);
    return result;
}

static void close_pool(void)
{
    uint64_t value;

    for (size_t index = 0; plait_counter_name(index); index++) {
        if (plait_process_counter(plait_counter_name(index), &value) == PLAIT_OK && value)
            net_log(PLAIT_LOG_INFO, "Counter %s: %" PRIu64, plait_counter_name(index), value);
    }
    plait_listener_close(anchor);
    plait_config_free(config);
}

nccl_result net_start(nccl_logger *logger)
{
    pthread_mutex_lock(&mutex);
    net_log_to(logger);

    nccl_result result = starts ? NCCL_SUCCESS : open_pool();

    starts += result == NCCL_SUCCESS;
    pthread_mutex_unlock(&mutex);
    return result;
}

void net_stop(void)
{
    pthread_mutex_lock(&mutex);
    if (!--starts) {
        close_pool();
        net_log_to(NULL);
    }
    pthread_mutex_unlock(&mutex);
}

const struct net_device *net_device(void)
{
    return &device;
}

nccl_result net_open_listener(plait_address *address, plait_listener **out)
{
    pthread_mutex_lock(&mutex);

    nccl_result result = net_result(plait_listen(config, address, out));

    pthread_mutex_unlock(&mutex);
    return result;
}

nccl_result net_open_stream(const plait_address *address, int traffic_class, plait_stream **out)
{
    plait_status status = PLAIT_OK;
    char wish[16] = "0";

    if (traffic_class != NCCL_UNDEFINED)
        snprintf(wish, sizeof wish, "%d", traffic_class);

    pthread_mutex_lock(&mutex);
    if (!net_settings_fix_traffic_class())
        status = plait_config_set(config, "PLAIT_TRAFFIC_CLASS", wish);
    if (status == PLAIT_OK)
        status = plait_connect(config, address, out);
    pthread_mutex_unlock(&mutex);
    return net_result(status);
}
