/* What each collective's buffers hold before and after a call. */
#ifndef PLAIT_BENCH_PEERS_VALUES_H
#define PLAIT_BENCH_PEERS_VALUES_H

#include "library.h"

/* Sets the collective, and the count for a largest buffer of up to `bytes`. An incast's size is one part's.
 */
void call_shape(struct call *call, const char *collective, size_t bytes);

/* The bytes of the largest buffer that any rank gives the call. */
size_t call_bytes(const struct call *call);

/* Writes the input, which differs by generation, and spoils the output. */
void call_fill(const struct call *call, int generation);

/* Ends the process if an element of the output is wrong, or one of the input has changed. */
void call_check(const struct call *call, int generation);

#endif
