#include "runtime/runtime.h"

#include <stdio.h>
#include <unistd.h>

const char *plait_version(void)
{
    return PLAIT_VERSION;
}

plait_status config_read(const plait_config *config, struct settings *out)
{
    if (config) {
        *out = config->settings;
        return PLAIT_OK;
    }

    settings_init(out);
    return environ ? settings_read_environment(out, environ) : PLAIT_OK;
}

plait_status plait_config_create(plait_config **out)
{
    if (!out)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_config_create needs a place for the config, not NULL.");

    plait_config *config = calloc(1, sizeof *config);
    plait_status status = config ? config_read(NULL, &config->settings) : fail_out_of_memory();

    if (status == PLAIT_OK)
        *out = config;
    else
        free(config);
    return status;
}

plait_status plait_config_set(plait_config *config, const char *name, const char *value)
{
    if (!config || !name || !value)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_config_set needs a config, a name and a value, not NULL.");
    return settings_set(&config->settings, name, value, SOURCE_CONFIG);
}

static void set_number(plait_config *config, const char *name, int number)
{
    char text[16];

    snprintf(text, sizeof text, "%d", number);
    settings_set(&config->settings, name, text, SOURCE_CONFIG);
}

static plait_status set_courier(plait_config *config, int rank, int size, struct courier courier,
                                const char *call)
{
    if (rank < 0 || rank >= size || size > RANKS_MAX)
        return fail(
            PLAIT_ERROR_ARGUMENT,
            "%s was given rank %d of %d. It needs a size from 1 to %d, and a rank from 0 to one less.", call,
            rank, size, RANKS_MAX);

    set_number(config, "PLAIT_RANK", rank);
    set_number(config, "PLAIT_SIZE", size);
    config->courier = courier;
    return PLAIT_OK;
}

plait_status plait_config_set_store(plait_config *config, int rank, int size, plait_store_set_fn *set,
                                    plait_store_get_fn *get, void *user)
{
    if (!config || !set || !get)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_config_set_store needs a config and both functions, not NULL.");
    return set_courier(config, rank, size, (struct courier){.set = set, .get = get, .user = user}, __func__);
}

plait_status plait_config_set_allgather(plait_config *config, int rank, int size,
                                        plait_allgather_fn *allgather, void *user)
{
    if (!config || !allgather)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_config_set_allgather needs a config and a function, not NULL.");
    return set_courier(config, rank, size, (struct courier){.allgather = allgather, .user = user}, __func__);
}

void plait_config_free(plait_config *config)
{
    free(config);
}
