#include "coll/board/setup.h"

#include "coll/board/loans.h"
#include "lib/base/error.h"
#include "lib/link/shm/shm.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum ability {
    HAS_ROOM = 1,
    HAS_BOARD = 2,
    MAPS_HEAPS = 4,
    READS_PROCESSES = 8
};

/* One of a process's descriptors, and what it must turn out to be. */
struct file_name {
    int64_t descriptor;
    uint64_t device;
    uint64_t inode;
};

struct offer {
    int64_t process;
    uint64_t id_address;
    uint64_t doorbell;
    uint64_t network;       /* The namespace that the doorbell is in. */
    struct file_name board; /* Only rank 0's. */
    struct file_name heap;
    cpu_set_t cpus;
};

struct board_setup {
    struct collective collective;
    struct board *board;
    int file;
    bool has_room;
    uint8_t abilities;
    struct offer offers[];
};

static struct file_name name_file(int descriptor)
{
    struct stat status;

    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return (struct file_name){.descriptor = -1};
    return (struct file_name){descriptor, status.st_dev, status.st_ino};
}

static bool is_named(const struct stat *status, const struct file_name *name)
{
    return S_ISREG(status->st_mode) && status->st_dev == name->device && status->st_ino == name->inode;
}

/* Only the same user may. In another PID namespace the number is some other process's, whose file must not
 * even be opened. */
static int open_theirs(const struct offer *offer, const struct file_name *name, int flags, size_t *size)
{
    struct stat status;
    char path[64];

    snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, offer->process, name->descriptor);

    int file = stat(path, &status) == 0 && is_named(&status, name) ? open(path, flags | O_CLOEXEC) : -1;

    if (file >= 0 && (fstat(file, &status) != 0 || !is_named(&status, name))) {
        close(file);
        return -1;
    }
    *size = file < 0 ? 0 : (size_t)status.st_size;
    return file;
}

/* One page is enough: the mapping can grow without the descriptor. */
static bool map_heap(struct neighbour *neighbour, const struct offer *offer)
{
    size_t page = (size_t)getpagesize();
    size_t size;
    int file = open_theirs(offer, &offer->heap, O_RDONLY, &size);

    if (file < 0)
        return false;

    char *heap = mmap(NULL, page, PROT_READ, MAP_SHARED, file, 0);

    close(file);
    if (heap == MAP_FAILED)
        return false;

    madvise(heap, page, MADV_DONTFORK);
    neighbour->heap = heap;
    neighbour->heap_mapped = page;
    neighbour->heap_size = size;
    return true;
}

static unsigned meet_neighbours(struct board *board, const struct offer *offers)
{
    unsigned abilities = HAS_BOARD | MAPS_HEAPS | READS_PROCESSES;
    cpu_set_t cpus = offers[board->rank].cpus;

    for (int distance = 1; distance < board->size; distance++) {
        int rank = board_rank_after(board, distance);
        const struct offer *offer = &offers[rank];
        struct neighbour *neighbour = &board->neighbours[rank];

        neighbour->doorbell = offer->doorbell;
        neighbour->process = (pid_t)offer->process;
        neighbour->id_address = offer->id_address;
        CPU_OR(&cpus, &cpus, &offer->cpus);
        if (!offer->network || offer->network != offers[board->rank].network)
            return 0;
        if (!map_heap(neighbour, offer))
            abilities &= ~(MAPS_HEAPS | READS_PROCESSES);
        else if (!loan_can_read(board, rank))
            abilities &= ~READS_PROCESSES;
    }
    /* A host with more CPUs than the set holds leaves it empty. */
    board->cpus = CPU_COUNT(&cpus) ? (unsigned)CPU_COUNT(&cpus) : CPU_SETSIZE;
    return abilities;
}

static void insert_call(struct team *team, enum call call, plait_op op, void *buffer, size_t bytes,
                        void (*then)(struct team *team))
{
    size_t parts = shapes[call].receives_parts ? (size_t)team->size : 1;
    struct collective *collective = &team->board_setup->collective;

    *collective = (struct collective){
        .signature = {.count = bytes, .call = (uint8_t)call, .type = PLAIT_U8, .op = (uint8_t)op},
        .send = (char *)buffer + (parts > 1 ? (size_t)team->rank * bytes : 0),
        .recv = buffer,
        .count = bytes,
        .longest = bytes,
        .total = parts * bytes,
        .then = then,
    };
    collective_insert(team, collective);
}

static void conclude(struct team *team)
{
    struct board_setup *setup = team->board_setup;
    unsigned abilities = team->status == PLAIT_OK ? setup->abilities : 0;

    if (abilities & HAS_BOARD) {
        team->board = setup->board;
        team->board->can_lend[LOAN_HEAP] = abilities & MAPS_HEAPS;
        team->board->can_lend[LOAN_PRIVATE] = abilities & READS_PROCESSES;
        memset(team->choices, 0, sizeof team->choices);
    } else {
        board_free(setup->board);
        if (setup->has_room)
            board_unreserve(team->league->engine);
    }

    if (!team->board && team->status == PLAIT_OK && team->rank == 0)
        log_write(team->league->engine->environment.logger, LOG_INFO,
                  "A group on one host does without the direct algorithms, because %s.",
                  abilities & HAS_ROOM ? "its ranks cannot open each other's memory through /proc"
                                       : "PLAIT_MAX_MEMORY leaves no room for them");
    if (setup->file >= 0)
        close(setup->file);
    free(setup);
    team->board_setup = NULL;
}

static void attach(struct team *team)
{
    struct board_setup *setup = team->board_setup;
    size_t size = 0;
    int file = team->status == PLAIT_OK && setup->has_room
                   ? open_theirs(&setup->offers[0], &setup->offers[0].board, O_RDWR, &size)
                   : -1;

    if (size == board_bytes(team->size))
        setup->board = board_open(team, file);
    if (file >= 0)
        close(file);

    setup->abilities = (uint8_t)((setup->has_room ? HAS_ROOM : 0) |
                                 (setup->board ? meet_neighbours(setup->board, setup->offers) : 0));
    insert_call(team, CALL_ALLREDUCE, PLAIT_BAND, &setup->abilities, sizeof setup->abilities, conclude);
}

/* Sealed against shrinking, so that no later access can raise a bus error. */
static int create_file(size_t bytes)
{
    int file = memfd_create("plait-board", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (file >= 0 &&
        (ftruncate(file, (off_t)bytes) != 0 || fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0)) {
        close(file);
        return -1;
    }
    return file;
}

void board_setup_begin(struct team *team)
{
    struct engine *engine = team->league->engine;
    struct board_setup *setup = calloc(1, sizeof *setup + (size_t)team->size * sizeof *setup->offers);
    struct stat network;

    team->wants_board = false;
    if (!setup) {
        team_break(team, fail_out_of_memory());
        return;
    }

    setup->has_room = board_reserve(engine);
    setup->file = setup->has_room && team->rank == 0 ? create_file(board_bytes(team->size)) : -1;
    team->board_setup = setup;

    struct offer *offer = &setup->offers[team->rank];

    *offer = (struct offer){
        .process = getpid(),
        .id_address = (uintptr_t)&engine->environment.control.self.id,
        .doorbell = shm_link_doorbell(engine->carriers[LINK_SHM].link),
        .network = stat("/proc/thread-self/ns/net", &network) == 0 ? network.st_ino : 0,
        .board = name_file(setup->file),
        .heap = name_file(allocations_heap(&engine->allocations)),
    };
    sched_getaffinity(0, sizeof offer->cpus, &offer->cpus);
    insert_call(team, CALL_ALLGATHER, 0, setup->offers, sizeof *offer, attach);
}
