/* Fashion-MNIST, as Debian's package dataset-fashion-mnist has it. */
#ifndef SHARING_DATASET_H
#define SHARING_DATASET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PIXELS = 28 * 28,
    CLASSES = 10
};

struct sample {
    uint8_t pixels[PIXELS];
    uint8_t label;
};

struct dataset {
    struct sample *samples;
    size_t count;
};

/* Reads this rank's part of the first `limit` samples of "train" or "t10k". If it cannot, it says why. */
bool dataset_read(const char *folder, const char *name, size_t limit, int rank, int size,
                  struct dataset *out);

/* Leaves only half of the classes, from `first` on. */
void dataset_skew(struct dataset *dataset, int first);

#endif
