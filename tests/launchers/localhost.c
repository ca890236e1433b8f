/* Preloaded into Slurm, which binds to the address of the host's name, to keep it on loopback. */
#include <stdio.h>
#include <unistd.h>

__attribute__((visibility("default"))) int gethostname(char *name, size_t len)
{
    snprintf(name, len, "localhost");
    return 0;
}
