#include "model.h"

#include <math.h>

#define LEARNING_RATE 0.05F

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

    for (int label = 0; label < CLASSES; label++) {
        for (int input = 0; input < INPUTS; input++)
            scores[label] += model->weights[label][input] * inputs[input];
        best = scores[label] > scores[best] ? label : best;
    }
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

        read_inputs(&batch[index], inputs);
        predict(&before, inputs, errors);
        errors[batch[index].label] -= 1;

        for (int label = 0; label < CLASSES; label++) {
            float factor = LEARNING_RATE * errors[label] / (float)count;

            for (int input = 0; input < INPUTS; input++)
                model->weights[label][input] -= factor * inputs[input];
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
