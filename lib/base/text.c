#include "lib/base/text.h"

#include "lib/base/error.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>

static char printable(char letter)
{
    if (letter < ' ' || letter > '~')
        return '?';
    return letter;
}

void text_sanitise(char *text, size_t size)
{
    text[size - 1] = '\0';
    for (; *text; text++)
        *text = printable(*text);
}

void text_quote(FILE *out, const char *text)
{
    putc('"', out);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            putc('\\', out);
        putc(printable(*text), out);
    }
    putc('"', out);
}

void text_print_fraction(FILE *out, uint64_t number, uint64_t unit)
{
    int decimals = 0;

    for (uint64_t rest = unit; rest > 1; rest /= 10)
        decimals++;
    fprintf(out, "%" PRIu64 ".%0*" PRIu64, number / unit, decimals, number % unit);
}

plait_status text_collect(void (*print)(FILE *out, const void *subject), const void *subject, char **out)
{
    char *text = NULL;
    size_t length;
    FILE *file = open_memstream(&text, &length);

    if (!file)
        return fail_out_of_memory();

    print(file, subject);

    bool is_whole = !ferror(file);

    if (fclose(file) != 0 || !is_whole || !text) {
        free(text);
        return fail_out_of_memory();
    }
    *out = text;
    return PLAIT_OK;
}
