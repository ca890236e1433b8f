#include "coll/board/loans.h"

#include "lib/base/error.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

/* The kernel's copy costs a system call, and pins each page. */
#define PRIVATE_LOAN_BYTES_LEAST (64 * KIB)

static size_t lent_bytes(const struct collective *collective, int rank)
{
    return collective->shape->receives_parts && !collective->shape->sends_parts
               ? part_from(collective, rank).length
               : collective->total << collective->shift;
}

static enum loan_kind locate(const struct board *board, const char *buffer, size_t bytes, uint64_t *place)
{
    const struct region *region = allocations_find(&board->team->league->engine->allocations, buffer, bytes);

    if (region && region->is_in_heap && board->can_lend[LOAN_HEAP]) {
        *place = region->heap_offset + (uint64_t)(buffer - region->base);
        return LOAN_HEAP;
    }

    /* A reduction could use it only after the kernel's copy, which would take the place of a faster one. */
    *place = (uintptr_t)buffer;
    return region && !region->is_dmabuf && board->can_lend[LOAN_PRIVATE] &&
                   !board->collective->shape->combines &&
                   board->collective->plan.bytes >= PRIVATE_LOAN_BYTES_LEAST
               ? LOAN_PRIVATE
               : LOAN_NONE;
}

void loan_offer(struct board *board)
{
    const struct collective *collective = board->collective;
    enum call family = collective->shape->family;
    size_t bytes = lent_bytes(collective, board->rank);
    bool is_overwritten =
        collective->send == collective->recv && (family == CALL_ALLREDUCE || family == CALL_ALLTOALL);

    if (!collective->is_plain || (is_overwritten && !board->cells_come_back))
        return;

    board->loan.kind = locate(board, collective->send, bytes, &board->loan.send);
    if (loan_has_results(board, &board->loan))
        board->loan.kind = locate(board, collective->recv, bytes, &board->loan.recv);
}

static bool map_heap(struct neighbour *lender, size_t end)
{
    size_t bytes = smaller(round_up(end, 64 * MIB), lender->heap_size);
    char *heap = mremap(lender->heap, lender->heap_mapped, bytes, MREMAP_MAYMOVE);

    if (heap == MAP_FAILED)
        return false;

    lender->heap = heap;
    lender->heap_mapped = bytes;
    return true;
}

void loan_accept(struct board *board, int rank)
{
    const struct collective *collective = board->collective;
    struct neighbour *lender = &board->neighbours[rank];
    size_t bytes = lent_bytes(collective, rank);
    uint64_t start =
        larger(lender->loan.send, loan_has_results(board, &lender->loan) ? lender->loan.recv : 0);

    board->lenders |= UINT64_C(1) << rank;
    if (lender->loan.kind == LOAN_PRIVATE && !collective->shape->combines)
        return;

    if (lender->loan.kind != LOAN_HEAP || start > lender->heap_size || bytes > lender->heap_size - start)
        team_break(board->team, fail(PLAIT_ERROR_PEER, "Rank %d has lent memory that it does not have.",
                                     team_job_rank(board->team, rank)));
    else if (start + bytes > lender->heap_mapped && !map_heap(lender, start + bytes))
        team_break(board->team, fail_errno("map another rank's memory"));
}

/* The process's id comes along, since its number may have passed to another process. Returns 0 or an errno.
 */
static int read_process(const struct board *board, int rank, char *out, uint64_t address, size_t bytes)
{
    const struct neighbour *lender = &board->neighbours[rank];
    uint64_t id = 0;
    struct iovec here[] = {{&id, sizeof id}, {out, bytes}};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): only the kernel follows them. */
    struct iovec there[] = {{(void *)lender->id_address, sizeof id}, {(void *)address, bytes}};
    ssize_t moved = process_vm_readv(lender->process, here, LENGTH_OF(here), there, LENGTH_OF(there), 0);

    if (moved < 0)
        return errno == EFAULT ? ESRCH : errno;
    if (id != team_name(board->team, rank)->id)
        return ESRCH;
    return (size_t)moved == sizeof id + bytes ? 0 : EFAULT;
}

void loan_read(struct board *board, int rank, char *out, struct range range)
{
    int error = read_process(board, rank, out, board->neighbours[rank].loan.send + range.start, range.length);

    if (error) {
        board->unreadable = rank;
        board->read_error = error;
    }
}

bool loan_can_read(const struct board *board, int rank)
{
    return read_process(board, rank, NULL, 0, 0) == 0;
}

bool loan_is_spoiled(const struct board *board, int rank)
{
    return board->lenders >> rank & 1 &&
           (rank == board->unreadable || atomic_load(&board->neighbours[rank].seat->has_withdrawn));
}

void loans_check_reads(struct board *board)
{
    int rank = board->unreadable;

    if (rank != NOBODY && board->read_error != ESRCH &&
        !atomic_load(&board->neighbours[rank].seat->has_withdrawn))
        team_break(board->team, fail(PLAIT_ERROR_SYSTEM, "Cannot read the registered memory of rank %d: %s.",
                                     team_job_rank(board->team, rank), strerror(board->read_error)));
}
