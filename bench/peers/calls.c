/* A rank that makes one call at a time, when bench/uneven says so. Ranks meet only through that command, so
 * no barrier crosses the links that are being measured. Usage: PROGRAM RANKS SOCKET COLLECTIVE BYTES
 *
 * A rank first sends its number. It then answers each of these orders with "TIME ALGORITHM":
 *
 *   forget  drops what the library has learned
 *   fill    writes new input
 *   TIME    makes the call then, by the monotonic clock that the whole guest shares
 *   check   ends the process if an element is wrong */
#include "values.h"

#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum {
    PROGRESS_MILLISECONDS = 5
};

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void sleep_until(double seconds)
{
    struct timespec time = {.tv_sec = (time_t)seconds};

    time.tv_nsec = (long)((seconds - (double)time.tv_sec) * 1e9);
    while (now() < seconds)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static int connect_to(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int driver = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (driver < 0 || connect(driver, (struct sockaddr *)&address, sizeof address))
        err(EXIT_FAILURE, "Cannot connect to %s", path);
    return driver;
}

/* Returns the order's length, which is 0 once there are no more. */
static ssize_t await_order(int driver, char *order, size_t room)
{
    struct pollfd readable = {.fd = driver, .events = POLLIN};

    while (poll(&readable, 1, library.progress ? PROGRESS_MILLISECONDS : -1) <= 0) {
        if (library.progress)
            library.progress();
    }

    ssize_t length = read(driver, order, room - 1);

    order[length > 0 ? length : 0] = '\0';
    return length;
}

int main(int argc, char **argv)
{
    const char *rank = getenv(library.rank_variable);

    if (argc != 5 || !rank)
        errx(EXIT_FAILURE, "bench/uneven starts this program.");

    struct call call = {.rank = (int)strtol(rank, NULL, 10), .ranks = (int)strtol(argv[1], NULL, 10)};
    int generation = 0;
    char order[64];

    library.start(call.rank, call.ranks);
    call_shape(&call, argv[3], strtoul(argv[4], NULL, 10));
    call.send = malloc(call_bytes(&call));
    call.recv = malloc(call_bytes(&call));
    if (!call.send || !call.recv)
        err(EXIT_FAILURE, "Cannot allocate %zu bytes", call_bytes(&call));

    int driver = connect_to(argv[2]);

    dprintf(driver, "%d", call.rank);
    while (await_order(driver, order, sizeof order) > 0) {
        if (strcmp(order, "fill") == 0) {
            call_fill(&call, ++generation);
        } else if (strcmp(order, "forget") == 0) {
            library.forget();
        } else if (strcmp(order, "check") == 0) {
            call_check(&call, generation);
        } else {
            sleep_until(strtod(order, NULL));
            library.run(&call);
        }

        double finish = now();

        dprintf(driver, "%.6f %s", finish, library.algorithm ? library.algorithm() : "");
    }

    free(call.send);
    free(call.recv);
    library.stop();
    return EXIT_SUCCESS;
}
