/* Where the parts of a trial's buffers lie, and what each must hold before the call and after it. */
#ifndef PLAIT_TESTS_LAYOUT_H
#define PLAIT_TESTS_LAYOUT_H

#include "tests/support/reference.h"
#include "tests/support/trial.h"

enum {
    NO_RANK = EVERY_RANK - 1
};

/* A rank's input for one part, with EVERY_RANK the reduction of those, and with NO_RANK guard bytes. */
struct content {
    int rank;
    size_t part;
};

struct area_part {
    size_t offset; /* In bytes, from the start of the block. */
    size_t count;
    struct content before;
    struct content after;

    /* In place, the part of the other side that stands for this one, which then takes no room. */
    const struct area_part *alias;
};

/* Sets all but the areas' blocks. A side that the rank does not use has no parts. */
void layout_make(struct trial *trial);

/* How far ahead of a rank the receiver of its message is. */
int layout_distance(const struct trial *trial);

#endif
