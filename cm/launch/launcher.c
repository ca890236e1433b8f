#include "cm/launch/launcher.h"

#include "cm/launch/variable.h"
#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "lib/base/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Below the kernel's ephemeral ports, and those that torchrun and Kubernetes take. */
enum {
    PORT_FIRST = 20000,
    PORT_COUNT = 6997,
    PORTS_PER_JOB = 127
};

static plait_status find_master(const struct settings *settings, char host[SETTING_TEXT_MAX])
{
    (void)settings;
    memcpy(host, variable_read("MASTER_ADDR").text, SETTING_TEXT_MAX);
    return variable_require("MASTER_ADDR", "torchrun");
}

/* The first name of a list such as "rack[1-2]node[07,09-12],login". */
static bool parse_first_host(const char *list, char host[SETTING_TEXT_MAX])
{
    size_t used = 0;

    for (list += strspn(list, WHITE_SPACE); !strchr("," WHITE_SPACE, *list);) {
        bool is_range = *list == '[';
        const char *last = is_range ? strchr(list, ']') : list;
        size_t length = is_range ? strcspn(list + 1, "-,]") : 1;

        if (!last || !length || used + length >= SETTING_TEXT_MAX)
            return false;
        memcpy(host + used, list + is_range, length);
        used += length;
        list = last + 1;
    }
    host[used] = '\0';
    return used > 0;
}

static plait_status find_first_node(const struct settings *settings, char host[SETTING_TEXT_MAX])
{
    const char *list = getenv("SLURM_STEP_NODELIST");

    if (variable_require("SLURM_STEP_NODELIST", "srun") != PLAIT_OK)
        return PLAIT_ERROR_ARGUMENT;
    if (!list || !parse_first_host(list, host))
        return fail(PLAIT_ERROR_ARGUMENT, "SLURM_STEP_NODELIST is \"%.200s\", which is no list of hosts.",
                    list);
    if (settings->rank == 0 && variable_number("SLURM_NODEID") > 0)
        return fail(
            PLAIT_ERROR_ARGUMENT,
            "The other ranks look for rank 0 on %s, the step's first node, but srun put it on another. Use "
            "srun --mpi=pmix, or set PLAIT_ROOT.",
            host);
    return PLAIT_OK;
}

/* Launchers nest, and the outer one's variables reach the inner one's ranks. So the usual inner ones lead. */
static const struct launcher launchers[] = {
    {"torchrun", "RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", .offers_store = true, .identity = {"MASTER_PORT"},
     .extra_identity = "TORCHELASTIC_RUN_ID", .find_root_host = find_master},
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
     .offers_pmix = true, .identity = {"PMIX_NAMESPACE"},
     .extra_identity = "OMPI_MCA_orte_precondition_transports"},
    /* srun --mpi=pmi2 sets the first two as well. */
    {"MPICH's mpiexec", "PMI_RANK", "PMI_SIZE", .marker = "MPI_LOCALNRANKS"},
    /* A batch script has a SLURM_PROCID too, but no step. */
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE",
     .marker = "SLURM_STEP_NUM_TASKS", .offers_pmix = true, .identity = {"SLURM_JOB_ID", "SLURM_STEP_ID"},
     .find_root_host = find_first_node},
};

static int count_set(const struct launcher *launcher)
{
    if (launcher->marker && !variable_is_set(launcher->marker))
        return 0;
    return variable_is_set(launcher->rank) + variable_is_set(launcher->size);
}

plait_status launcher_detect(struct settings *settings, const struct launcher **out)
{
    const struct launcher *found = NULL;

    /* Scripts export WORLD_SIZE for srun's tasks, so half a set counts only where there is no whole one. */
    for (const struct launcher *launcher = launchers; launcher < launchers + LENGTH_OF(launchers);
         launcher++) {
        if (count_set(launcher) > (found ? count_set(found) : 0))
            found = launcher;
    }

    *out = found;
    if (!found)
        return PLAIT_OK;

    plait_status status = variable_require_number(found->size, found->name, 1, RANKS_MAX, &settings->size);

    if (status != PLAIT_OK)
        return status;
    return variable_require_number(found->rank, found->name, 0, settings->size - 1, &settings->rank);
}

bool launcher_has_one_host(const struct launcher *launcher, const struct settings *settings)
{
    return variable_number(launcher->local_size) == settings->size;
}

static plait_status join_address(const char *host, int64_t port, char address[SETTING_TEXT_MAX])
{
    bool is_bare_ipv6 = strchr(host, ':') && *host != '[';

    if (snprintf(address, SETTING_TEXT_MAX, is_bare_ipv6 ? "[%s]:%d" : "%s:%d", host, (int)port) >=
        SETTING_TEXT_MAX)
        return fail(PLAIT_ERROR_ARGUMENT, "The launcher's name for rank 0's host is too long: %s.", host);
    return PLAIT_OK;
}

plait_status launcher_store_address(char address[SETTING_TEXT_MAX])
{
    char host[SETTING_TEXT_MAX];
    int64_t port;
    plait_status status = find_master(NULL, host);

    if (status == PLAIT_OK)
        status = variable_require_number("MASTER_PORT", "torchrun", 1, UINT16_MAX, &port);
    return status == PLAIT_OK ? join_address(host, port, address) : status;
}

/* Numbers are not hashed, so that the steps of a job, and jobs with close numbers, never share a port. */
static plait_status derive_port(const struct launcher *launcher, int64_t *out)
{
    uint64_t index = 0;

    for (size_t place = 0; place < IDENTITY_VARIABLES_MAX && launcher->identity[place]; place++) {
        const char *name = launcher->identity[place];
        int64_t number = variable_number(name);

        if (variable_require(name, launcher->name) != PLAIT_OK)
            return PLAIT_ERROR_ARGUMENT;
        index =
            index * PORTS_PER_JOB + (number >= 0 ? (uint64_t)number : hash_text(0, variable_read(name).text));
    }

    *out = PORT_FIRST + (int64_t)(index % PORT_COUNT);

    /* The program may want that one for PyTorch. */
    if (*out == variable_number("MASTER_PORT"))
        *out = PORT_FIRST + PORT_COUNT;
    return PLAIT_OK;
}

plait_status launcher_derive_root(const struct launcher *launcher, struct settings *settings)
{
    char host[SETTING_TEXT_MAX] = "localhost";
    int64_t port = settings->port;
    plait_status status = PLAIT_OK;

    if (*settings->root)
        return PLAIT_OK;

    if (!launcher_has_one_host(launcher, settings)) {
        if (!launcher->find_root_host)
            return fail(
                PLAIT_ERROR_ARGUMENT,
                "PLAIT_ROOT is not set, and %s does not say where rank 0 is%s. Set it to rank 0's host and a "
                "free port, as host:port.",
                launcher->name,
                launcher->offers_pmix ? " except through PMIx, which this process cannot use" : "");
        status = launcher->find_root_host(settings, host);
    }
    if (status == PLAIT_OK && port == SETTING_UNSET)
        status = derive_port(launcher, &port);

    settings->root_is_found = true;
    return status == PLAIT_OK ? join_address(host, port, settings->root) : status;
}

void launcher_derive_token(const struct launcher *launcher, struct settings *settings)
{
    uint64_t hash = hash_text(0, variable_read(launcher->extra_identity).text);

    for (size_t place = 0; place < IDENTITY_VARIABLES_MAX; place++)
        hash = hash_text(hash_combine(hash, place), variable_read(launcher->identity[place]).text);
    settings->token_is_derived = !*settings->token;
    if (settings->token_is_derived)
        snprintf(settings->token, sizeof settings->token, "%016" PRIx64, hash);
}
