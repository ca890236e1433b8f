#ifndef SHARING_OPTIONS_H
#define SHARING_OPTIONS_H

#include <stdbool.h>

struct options {
    bool is_timed; /* It was asked for speed, not cost. */
    const char *data;
    int samples;
    int seed;
    int steps;
    int period;
    int batch;
    int delay;
    int slowdown;
    bool may_discard;
    bool has_fixed_costs;
    bool is_skewed;
};

/* Exits if they are wrong, or ask for help. */
struct options options_parse(int argc, char **argv);

#endif
