#include "tools/trace/timeline.h"

#include "tools/trace/parts.h"

#include <stdlib.h>

#define NEAR_NANOSECONDS 1900000000LL

static bool is_outdone_by(const json_t *measurement, const json_t *other)
{
    return json_object_get(other, "error") && integer_of(other, "error") < integer_of(measurement, "error");
}

static bool is_near(const json_t *measurement, const json_t *other)
{
    return other && llabs(integer_of(other, "at") - integer_of(measurement, "at")) < NEAR_NANOSECONDS;
}

static bool is_best_around(const json_t *measurements, size_t index)
{
    const json_t *measurement = json_array_get(measurements, index);

    for (int step = -1; step <= 1; step += 2) {
        for (size_t other = index + step; is_near(measurement, json_array_get(measurements, other));
             other += step) {
            if (is_outdone_by(measurement, json_array_get(measurements, other)))
                return false;
        }
    }
    return json_object_get(measurement, "error");
}

json_t *timeline_choose(const json_t *measurements)
{
    json_t *chosen = json_array();

    for (size_t index = 0; index < json_array_size(measurements); index++) {
        if (is_best_around(measurements, index))
            json_array_append(chosen, json_array_get(measurements, index));
    }
    return chosen;
}

json_int_t timeline_offset(const json_t *chosen, json_int_t at)
{
    size_t low = 0;
    size_t high = json_array_size(chosen) - 1;

    while (high - low > 1) {
        size_t middle = (low + high) / 2;

        if (integer_of(json_array_get(chosen, middle), "at") <= at)
            low = middle;
        else
            high = middle;
    }

    const json_t *before = json_array_get(chosen, low);
    const json_t *after = json_array_get(chosen, high);

    if (at <= integer_of(before, "at"))
        return integer_of(before, "offset");
    if (at >= integer_of(after, "at"))
        return integer_of(after, "offset");

    double share = (double)(at - integer_of(before, "at")) /
                   (double)(integer_of(after, "at") - integer_of(before, "at"));

    return integer_of(before, "offset") +
           (json_int_t)(share * (double)(integer_of(after, "offset") - integer_of(before, "offset")));
}
