#include "backends/nccl/plugin.h"

#include "backends/nccl/settings.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct survey {
    char link[128]; /* What joins hosts, and why. */
    char reason[512];
    bool is_automatic;
    int megabits;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned starts;
static plait_config *config;
static plait_listener *anchor; /* Nobody calls it. It keeps the pool open between connections. */
static struct survey survey;

/* `port` is "DEVICE:NUMBER". The kernel writes its rate as "100 Gb/sec (4X EDR)", or "2.5 Gb/sec". */
static int megabits_of(const char *port)
{
    const char *colon = strrchr(port, ':');
    char path[PATH_MAX];
    char rate[64] = "";
    char *end;

    snprintf(path, sizeof path, "/sys/class/infiniband/%.*s/ports/%s/rate", (int)(colon - port), port,
             colon + 1);

    FILE *file = fopen(path, "re");

    if (!file)
        return 0;

    /* Not strtod, which follows the program's locale. */
    long gigabits = strtol(fgets(rate, sizeof rate, file) ? rate : "", &end, 10);

    fclose(file);
    return (int)(1000 * gigabits + (*end == '.' ? 100 * (end[1] - '0') : 0));
}

static void note_fact(void *unused, const char *section, const char *item, const char *field,
                      const char *value)
{
    (void)unused;
    if (!strcmp(section, "port") && !strcmp(field, "rail") && !strcmp(value, "yes"))
        survey.megabits += megabits_of(item);
    else if (!strcmp(item, "between hosts") && !strcmp(field, "choice"))
        snprintf(survey.link, sizeof survey.link, "%s", value);
    else if (!strcmp(item, "between hosts") && !strcmp(field, "reason"))
        snprintf(survey.reason, sizeof survey.reason, "%s", value);
    else if (!strcmp(item, "PLAIT_TRANSPORT") && !strcmp(field, "value"))
        survey.is_automatic = !strcmp(value, "auto");
}

static nccl_result take_survey(void)
{
    survey = (struct survey){.megabits = 0};

    nccl_result result = net_result(plait_inspect(config, note_fact, NULL));

    if (result != NCCL_SUCCESS || strcmp(survey.link, "TCP") != 0)
        return result;

    survey.megabits = 0;
    if (survey.is_automatic)
        return net_fail(NCCL_SYSTEM_ERROR, "%s PLAIT_TRANSPORT=tcp runs the plugin without RDMA.",
                        survey.reason);
    return NCCL_SUCCESS;
}

static nccl_result open_pool(void)
{
    plait_address unused;
    nccl_result result = net_settings_read(&config);

    if (result != NCCL_SUCCESS)
        return result;

    result = take_survey();
    if (result == NCCL_SUCCESS)
        result = net_result(plait_listen(config, &unused, &anchor));
    if (result == NCCL_SUCCESS)
        net_log(PLAIT_LOG_INFO, "Plait %s, for host memory. Between hosts: %s.", plait_version(),
                survey.link);
    else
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

int net_megabits(void)
{
    return survey.megabits;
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
