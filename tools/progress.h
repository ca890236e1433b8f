/* One line on stderr that says how far a long run has come. Unless stderr is a terminal, nothing is written.
 */
#ifndef PLAIT_TOOLS_PROGRESS_H
#define PLAIT_TOOLS_PROGRESS_H

#include <stdint.h>

/* `done` of `total` steps are over, and the text names the next. A total of 0 is unknown. Call it on one
 * rank. */
void progress_show(uint64_t done, uint64_t total, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Call it before printing to stdout, and at the end. complain() calls it itself. */
void progress_clear(void);

#endif
