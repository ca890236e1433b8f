#include "cm/launch.h"

#include "cm/launch/launcher.h"
#include "cm/launch/pmix_client.h"
#include "cm/launch/torch_store.h"
#include "cm/launch/variable.h"
#include "lib/base/error.h"

#include <stdio.h>
#include <strings.h>

static plait_status check_own_settings(struct settings *settings, const struct courier *courier)
{
    bool has_rank = settings->rank != SETTING_UNSET;
    bool has_size = settings->size != SETTING_UNSET;
    const char *missing = !has_rank ? "PLAIT_RANK" : !has_size ? "PLAIT_SIZE" : "PLAIT_ROOT";

    if (!has_rank && !has_size && !*settings->root) {
        settings->rank = 0;
        settings->size = 1;
    } else if (!has_rank || !has_size ||
               (settings->size > 1 && !*settings->root && !courier_exists(courier))) {
        return fail(
            PLAIT_ERROR_ARGUMENT,
            "%s is not set. A job needs PLAIT_RANK, PLAIT_SIZE and PLAIT_ROOT, which `plait run` sets; "
            "with none of them and no launcher the process is a job of one rank.",
            missing);
    }

    if (settings->rank >= settings->size)
        return fail(PLAIT_ERROR_ARGUMENT, "PLAIT_RANK is %d, but with PLAIT_SIZE=%d it must be from 0 to %d.",
                    (int)settings->rank, (int)settings->size, (int)settings->size - 1);
    return PLAIT_OK;
}

static bool try_pmix(struct settings *settings, struct courier *courier)
{
    struct logger logger = settings_logger(settings);

    if (variable_number("PMIX_RANK") != settings->rank)
        return false;
    if (pmix_client_open(settings, courier) == PLAIT_OK)
        return true;

    log_write(&logger, LOG_INFO, "%s", plait_last_error());
    return false;
}

static plait_status find_root(const struct launcher *launcher, struct settings *settings,
                              struct courier *courier)
{
    struct logger logger = settings_logger(settings);
    bool has_store =
        launcher->offers_store && !strcasecmp(variable_read("TORCHELASTIC_USE_AGENT_STORE").text, "True");
    plait_status status = PLAIT_OK;

    if (!*settings->root && has_store) {
        status = torch_store_open(settings, courier);
    } else if (*settings->root || !launcher->offers_pmix || !try_pmix(settings, courier)) {
        launcher_derive_token(launcher, settings);
        status = launcher_derive_root(launcher, settings);
    }
    if (status != PLAIT_OK)
        return status;

    /* Rank 0 then opens no port to the network. */
    if (courier_exists(courier) && !*settings->interface && launcher_has_one_host(launcher, settings))
        snprintf(settings->interface, sizeof settings->interface, "lo");

    log_write(&logger, LOG_INFO, "Started by %s. The ranks meet %s%s.", launcher->name,
              *settings->root ? "at " : "through ",
              *settings->root ? settings->root
              : has_store     ? "its store"
                              : "PMIx");
    return PLAIT_OK;
}

/* A launcher of another kind, of which PMIx alone tells. */
static plait_status ask_pmix(struct settings *settings, struct courier *courier)
{
    plait_status status = pmix_client_open(settings, courier);

    if (status != PLAIT_OK)
        return fail(status,
                    "PMIX_RANK is set, but the job's size is not known. %s Set PLAIT_RANK, PLAIT_SIZE and "
                    "PLAIT_ROOT.",
                    plait_last_error());
    if (*settings->root)
        courier_close(courier);
    return PLAIT_OK;
}

plait_status launch_identify(struct settings *settings, struct courier *courier)
{
    const struct launcher *launcher;

    if (settings->rank != SETTING_UNSET || settings->size != SETTING_UNSET || courier_exists(courier))
        return check_own_settings(settings, courier);

    plait_status status = launcher_detect(settings, &launcher);

    if (status != PLAIT_OK)
        return status;
    if (launcher)
        return settings->size > 1 ? find_root(launcher, settings, courier) : PLAIT_OK;
    return variable_is_set("PMIX_RANK") ? ask_pmix(settings, courier) : check_own_settings(settings, courier);
}
