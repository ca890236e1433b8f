/* Rates between ranks. Entry `from * ranks + to` is in bytes a second, or 0 if there is none. */
#ifndef PLAIT_TOOLS_MATRIX_H
#define PLAIT_TOOLS_MATRIX_H

#include <jansson.h>

/* In Mb/s, a row for each sender. Every line starts with `margin`. */
void matrix_print(const char *margin, const double *bytes_per_second, int ranks);

/* An array of rows, with null for none. */
json_t *matrix_describe(const double *bytes_per_second, int ranks);

#endif
