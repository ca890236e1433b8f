#include "tools/matrix.h"

#include <stdio.h>

static void print_rate(double bytes_per_second)
{
    double megabits = bytes_per_second * 8 / 1e6;

    if (megabits > 0)
        printf(" %7.*f", (megabits < 100) + (megabits < 10), megabits);
    else
        printf(" %7s", "-");
}

void matrix_print(const char *margin, const double *bytes_per_second, int ranks)
{
    printf("%sMb/s  to", margin);
    for (int to = 0; to < ranks; to++)
        printf(" %7d", to);
    for (int from = 0; from < ranks; from++) {
        printf("\n%sfrom %3d", margin, from);
        for (int to = 0; to < ranks; to++)
            print_rate(*bytes_per_second++);
    }
    putchar('\n');
}

json_t *matrix_describe(const double *bytes_per_second, int ranks)
{
    json_t *rows = json_array();

    for (int from = 0; from < ranks; from++) {
        json_t *row = json_array();

        for (int to = 0; to < ranks; to++, bytes_per_second++)
            json_array_append_new(row, *bytes_per_second > 0 ? json_real(*bytes_per_second) : json_null());
        json_array_append_new(rows, row);
    }
    return rows;
}
