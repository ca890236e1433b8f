/* Softmax regression, trained by plain gradient descent on the mean loss. */
#ifndef SHARING_MODEL_H
#define SHARING_MODEL_H

#include "dataset.h"

enum {
    INPUTS = PIXELS + 1, /* The last is the bias. */
    MODEL_WEIGHTS = CLASSES * INPUTS
};

struct model {
    float weights[INPUTS][CLASSES];
};

void model_train(struct model *model, const struct sample *batch, size_t count);
size_t model_count_right(const struct model *model, const struct dataset *dataset);

#endif
