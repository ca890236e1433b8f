/* What other programs hand over: the variables of launchers and of NCCL, torchrun's store, and invitations.
 */
#include "backends/nccl/settings.h"
#include "cm/launch.h"
#include "cm/launch/torch_store.h"
#include "cm/rendezvous/invitation.h"
#include "lib/base/numbers.h"
#include "tests/fuzz/input.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    VARIABLES_MOST = 12,
    VALUE_MOST = 600
};

/* No PMIX_RANK, which would call a server. */
static const char *const sound_variables[] = {
    "RANK=1",
    "WORLD_SIZE=4",
    "LOCAL_WORLD_SIZE=4",
    "MASTER_ADDR=::1",
    "MASTER_PORT=29500",
    "TORCHELASTIC_RUN_ID=run",
    "TORCHELASTIC_USE_AGENT_STORE=True",
    "OMPI_COMM_WORLD_RANK=1",
    "OMPI_COMM_WORLD_SIZE=4",
    "OMPI_COMM_WORLD_LOCAL_SIZE=4",
    "PMIX_NAMESPACE=job@1",
    "SLURM_PROCID=0",
    "SLURM_STEP_NUM_TASKS=4",
    "SLURM_STEP_NODELIST=rack[1-2]node[07,09-12],login",
    "SLURM_NODEID=0",
    "SLURM_JOB_ID=7",
    "SLURM_STEP_ID=0",
    "NCCL_IB_HCA=^=mlx5_0:1,mlx5_1",
    "NCCL_IB_TC=0x60",
    "NCCL_IB_DISABLE=1",
    "NCCL_SOCKET_IFNAME=^=eth0:1,lo",
};

static int dialled;

int __wrap_dial(const struct sockaddr_in6 *address, uint64_t deadline, int *fd);

int __wrap_dial(const struct sockaddr_in6 *address, uint64_t deadline, int *fd)
{
    (void)address;
    (void)deadline;
    *fd = dialled;
    return 0;
}

static void draw_variable(char *out)
{
    const char *sound = sound_variables[choose(LENGTH_OF(sound_variables))];
    char *value = strchr(memcpy(out, sound, strlen(sound) + 1), '=') + 1;
    size_t length = strlen(value);

    if (choose(2))
        corrupt(value, &length, VALUE_MOST);
    value[length] = '\0';
}

static void read_variables(struct settings *settings)
{
    static char texts[VARIABLES_MOST][64 + VALUE_MOST];
    struct courier courier = {0};
    plait_config *config;

    for (int index = 0; index < VARIABLES_MOST && !input_is_spent(); index++)
        draw_variable(environ[index] = texts[index]);

    if (launch_identify(settings, &courier) == PLAIT_OK)
        require(settings->rank >= 0 && settings->rank < settings->size &&
                (settings->size == 1 || *settings->root || courier_exists(&courier)));
    courier_close(&courier);

    if (net_settings_read(&config) == NCCL_SUCCESS)
        plait_config_free(config);
}

/* The store says that it has the key, and gives its value. */
static void write_answers(int fd)
{
    struct invitation invitation = {.magic = RENDEZVOUS_MAGIC, .port = 1, .count = 2, .host = "host"};
    uint64_t counted = sizeof invitation;
    uint8_t bytes[2 * sizeof invitation] = {0};
    size_t length = 1 + sizeof counted + sizeof invitation;

    memcpy(bytes + 1, &counted, sizeof counted);
    memcpy(bytes + 1 + sizeof counted, &invitation, sizeof invitation);
    corrupt(bytes, &length, sizeof bytes);
    require(write(fd, bytes, length) == (ssize_t)length && shutdown(fd, SHUT_WR) == 0);
}

static void read_invitation(struct settings *settings)
{
    struct logger logger = settings_logger(settings);
    struct courier courier;
    struct meeting meeting = {.settings = settings, .courier = &courier, .logger = &logger};
    struct root_candidates candidates;
    int ends[2];

    environ[0] = "MASTER_ADDR=127.0.0.1";
    environ[1] = "MASTER_PORT=1";
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    dialled = ends[0];
    write_answers(ends[1]);

    require(torch_store_open(settings, &courier) == PLAIT_OK);
    if (invitation_receive(&meeting, 0, &candidates) == PLAIT_OK)
        require(candidates.count <= ROOT_CANDIDATES_MAX);
    courier_close(&courier);
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *variables[VARIABLES_MOST + 1] = {NULL};
    char **real_variables = environ;
    struct settings settings;

    input_start(data, size);
    settings_init(&settings);
    environ = variables;
    (choose(2) ? read_variables : read_invitation)(&settings);
    environ = real_variables;
    return 0;
}
