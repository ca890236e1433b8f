#include "coll/board/board.h"

#include "coll/board/merge.h"
#include "coll/board/rounds.h"
#include "lib/link/shm/doorbell.h"
#include "lib/link/shm/shm.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHANNELS_LEAST = 2
};

/* Picoseconds. */
enum {
    PER_WAIT = 120000,
    PER_TURN = 1500000,
    PER_BYTE_MOVED = 20
};

static struct link *link_of(const struct board *board)
{
    return board->team->league->engine->carriers[LINK_SHM].link;
}

bool board_reserve(struct engine *engine)
{
    struct carrier *carrier = &engine->carriers[LINK_SHM];
    bool has_room =
        shm_link_set_aside(carrier->link, BOARD_AREA_BYTES, (uint32_t)larger(carrier->held, CHANNELS_LEAST));

    carrier->limit = (uint32_t)smaller(carrier->limit, carrier->link->channels_max);
    return has_room;
}

void board_unreserve(struct engine *engine)
{
    struct carrier *carrier = &engine->carriers[LINK_SHM];

    shm_link_take_back(carrier->link, BOARD_AREA_BYTES);
    carrier->limit = carrier->link->channels_max;
    engine->needs_admission |= engine->has_waiters;
}

static void arm(struct poller *poller)
{
    struct board *board = container_of(poller, struct board, poller);

    /* Orders this before our next look at the seats, as the others order their writes before looking here. */
    atomic_fetch_or(&board->head->sleepers, UINT64_C(1) << board->rank);
}

void board_ring_sleepers(struct board *board)
{
    uint64_t sleepers = atomic_fetch_and(&board->head->sleepers, UINT64_C(1) << board->rank);

    for (int rank = 0; rank < board->size; rank++) {
        if (rank != board->rank && sleepers >> rank & 1)
            doorbell_ring(link_of(board)->data_fd, board->neighbours[rank].doorbell, 0, -1);
    }
}

/* Allocated now, so that no access can raise a bus error. Kernels before 5.14 can only do it on access. */
static bool populate(void *start, size_t bytes)
{
    return madvise(start, bytes, MADV_POPULATE_WRITE) == 0 || errno == EINVAL;
}

bool board_grow(struct board *board, size_t ring_size)
{
    if (!populate(board_self(board)->area, ring_size))
        return false;

    link_of(board)->registrar.used += ring_size - board->ring.size;
    board->ring.size = ring_size;
    return true;
}

struct board *board_open(struct team *team, int file)
{
    size_t bytes = board_bytes(team->size);
    struct board *board = calloc(1, sizeof *board + (size_t)team->size * sizeof *board->neighbours);
    char *shared = board ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;

    if (shared == MAP_FAILED) {
        free(board);
        return NULL;
    }

    madvise(shared, bytes, MADV_DONTFORK);
    board->team = team;
    board->head = (struct board_head *)shared;
    board->rank = team->rank;
    board->size = team->size;
    board->blocks = aligned_alloc(BOARD_LINE, merge_blocks_bytes(team->size));
    for (int rank = 0; rank < team->size; rank++) {
        board->neighbours[rank].seat = &board->head->seats[rank];
        board->neighbours[rank].area = shared + (1 + (size_t)rank) * BOARD_AREA_BYTES;
    }

    rounds_init(board);
    board->poller.arm = arm;
    list_append(&team->league->engine->pollers, &board->poller.node);
    if (board->blocks && populate(shared, (size_t)((char *)&board->head->seats[team->size] - shared)))
        return board;

    board_free(board);
    return NULL;
}

void board_free(struct board *board)
{
    if (!board)
        return;

    for (const struct neighbour *each = board->neighbours; each < board->neighbours + board->size; each++) {
        if (each->heap)
            munmap(each->heap, each->heap_mapped);
    }
    munmap(board->head, board_bytes(board->size));
    link_of(board)->registrar.used -= board->ring.size;
    list_remove(&board->poller.node);
    free(board->blocks);
    free(board);
}

uint64_t board_cost(const struct collective *collective, uint64_t waits, uint64_t busiest, uint64_t all)
{
    const struct board *board = collective->request.team->board;
    uint64_t ranks = (uint64_t)board->size;

    /* Where ranks share a CPU, a wait lasts until each of them has had a turn. */
    return waits * (board->cpus < ranks ? PER_TURN * ranks / board->cpus : PER_WAIT) +
           larger(busiest, all / board->cpus) * PER_BYTE_MOVED;
}
