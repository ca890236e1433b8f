#include "model.h"

#include <math.h>

#define LEARNING_RATE 0.05F

/* The loops over classes are unrolled, which lets the compiler keep them in vector registers. */
#define UNROLLED _Pragma("GCC unroll 10")

static void read_inputs(const struct sample *sample, float inputs[INPUTS])
{
    for (int pixel = 0; pixel < PIXELS; pixel++)
        inputs[pixel] = (float)sample->pixels[pixel] / UINT8_MAX;
    inputs[PIXELS] = 1;
}

/* Returns the likeliest class. */
static int predict(const struct model *model, const float inputs[INPUTS], float chances[CLASSES])
{
    float scores[CLASSES] = {0};
    float total = 0;
    int best = 0;

    for (int input = 0; input < INPUTS; input++) {
        UNROLLED
        for (int label = 0; label < CLASSES; label++)
            scores[label] += model->weights[input][label] * inputs[input];
    }
    for (int label = 0; label < CLASSES; label++)
        best = scores[label] > scores[best] ? label : best;
    for (int label = 0; label < CLASSES; label++) {
        chances[label] = expf(scores[label] - scores[best]);
        total += chances[label];
    }
    for (int label = 0; label < CLASSES; label++)
        chances[label] /= total;
    return best;
}

void model_train(struct model *model, const struct sample *batch, size_t count)
{
    const struct model before = *model;

    for (size_t index = 0; index < count; index++) {
        float inputs[INPUTS];
        float errors[CLASSES];
        float rate = LEARNING_RATE / (float)count;

        read_inputs(&batch[index], inputs);
        predict(&before, inputs, errors);
        errors[batch[index].label] -= 1;

        for (int input = 0; input < INPUTS; input++) {
            float factor = rate * inputs[input];

            UNROLLED
            for (int label = 0; label < CLASSES; label++)
                model->weights[input][label] -= factor * errors[label];
        }
    }
}

size_t model_count_right(const struct model *model, const struct dataset *dataset)
{
    size_t right = 0;

    for (size_t index = 0; index < dataset->count; index++) {
        float inputs[INPUTS];
        float chances[CLASSES];

        read_inputs(&dataset->samples[index], inputs);
        right += predict(model, inputs, chances) == dataset->samples[index].label;
    }
    return right;
}
