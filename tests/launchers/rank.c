/* Usage: rank STEP...
 *
 * A program that knows nothing of its launcher. It takes the steps in order:
 *   job           joins a job, sums the ranks, prints the sum and leaves
 *   mpi-init      starts Open MPI, which is loaded here so that no MPI compiler is needed
 *   mpi-finalize  runs an MPI barrier, and ends it */
#include <dlfcn.h>
#include <plait/plait.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool run_job(void)
{
    plait_group *world;

    if (plait_init(NULL, &world) != PLAIT_OK)
        return false;

    int32_t sum = plait_rank(world) + 1;

    if (plait_allreduce(world, &sum, &sum, 1, PLAIT_I32, PLAIT_SUM, NULL) != PLAIT_OK)
        return false;
    printf("rank %d of %d has %d\n", plait_rank(world), plait_size(world), sum);
    return plait_finalize(world) == PLAIT_OK;
}

static void *mpi(const char *name)
{
    void *library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    void *symbol = library ? dlsym(library, name) : NULL;

    if (!symbol) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return symbol;
}

static bool take_step(const char *step)
{
    if (!strcmp(step, "mpi-init"))
        return ((int (*)(int *, char ***))mpi("MPI_Init"))(NULL, NULL) == 0;
    if (!strcmp(step, "mpi-finalize"))
        return ((int (*)(void *))mpi("MPI_Barrier"))(mpi("ompi_mpi_comm_world")) == 0 &&
               ((int (*)(void))mpi("MPI_Finalize"))() == 0;
    return !strcmp(step, "job") && run_job();
}

int main(int count, char **arguments)
{
    for (int index = 1; index < count; index++) {
        if (!take_step(arguments[index])) {
            fprintf(stderr, "%s failed: %s\n", arguments[index], plait_last_error());
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
