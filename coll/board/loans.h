/* Zero copy on a board: a rank lends the caller's buffers, and the others read them where they lie. Nobody
 * ever writes to another's, so a failed call can return at once. */
#ifndef PLAIT_COLL_BOARD_LOANS_H
#define PLAIT_COLL_BOARD_LOANS_H

#include "coll/board/board.h"

/* A lender has to wait for its readers, which costs more than a shorter copy. */
#define LOAN_BYTES_LEAST (16 * KIB)

/* Sets the board's loan for the call that is starting, if its buffers can be lent. */
void loan_offer(struct board *board);

/* Whether a lender's share of the result can be read from its output. In other reductions it may have none.
 */
static inline bool loan_has_results(const struct board *board, const struct loan *loan)
{
    return loan->kind && board->cells_come_back && board->collective->shape->family == CALL_ALLREDUCE;
}

/* Checks the loan that has been read from `rank`'s note, and maps it. Breaks the team on failure. */
void loan_accept(struct board *board, int rank);

/* Reads a private loan. A failure is left in the board. It needs no lock. */
void loan_read(struct board *board, int rank, char *out, struct range range);

/* Whether the kernel lets this process read the rank's memory. */
bool loan_can_read(const struct board *board, int rank);

/* Whether what the call has read from `rank` may not be what that rank lent. Its error is then on its way. */
bool loan_is_spoiled(const struct board *board, int rank);

/* Breaks the team if a read failed for a reason that no other rank will report. */
void loans_check_reads(struct board *board);

#endif
