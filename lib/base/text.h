/* Text that came from a user or from the wire, on its way into a message, JSON or a Prometheus label. */
#ifndef PLAIT_BASE_TEXT_H
#define PLAIT_BASE_TEXT_H

#include <plait/plait.h>
#include <stdio.h>

/* Ends the text within `size`, and turns all but printable ASCII into question marks. */
void text_sanitise(char *text, size_t size);

/* Writes it sanitised, between quotes, with quotes and backslashes escaped. */
void text_quote(FILE *out, const char *text);

/* Writes `number / unit` with the decimals of `unit`, a power of ten, whatever the program's locale. */
void text_print_fraction(FILE *out, uint64_t number, uint64_t unit);

/* Runs `print`, and returns what it wrote. The caller frees it. */
plait_status text_collect(void (*print)(FILE *out, const void *subject), const void *subject, char **out);

#endif
