#include "tools/text.h"

#include "tools/progress.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    NARROWEST = 80,
    WIDEST = 100
};

static char name[64] = "plait";

const char *command_name(void)
{
    return name;
}

void command_name_extend(const char *word)
{
    size_t length = strlen(name);

    snprintf(name + length, sizeof name - length, " %s", word);
}

__attribute__((format(printf, 1, 0))) static void write_message(const char *format, va_list arguments)
{
    char text[2048];

    vsnprintf(text, sizeof text, format, arguments);
    progress_clear();
    fprintf(stderr, "%s: %s\n", name, text);
}

void complain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
}

void refuse(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
    exit(EXIT_USAGE);
}

void listing_add(char *list, size_t size, const char *format, ...)
{
    char entry[128];
    size_t length = strlen(list);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(entry, sizeof entry, format, arguments);
    va_end(arguments);

    snprintf(list + length, size - length, "%s%s", length ? ", " : "", entry);
}

static int line_width(void)
{
    struct winsize window;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col < NARROWEST)
        return NARROWEST;
    return window.ws_col < WIDEST ? window.ws_col : WIDEST;
}

void print_wrapped(int column, int indent, const char *text)
{
    int width = line_width();

    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        int gap = column < indent ? indent - column : column > 0;

        if (column > indent && column + gap + length > width) {
            putchar('\n');
            column = 0;
            gap = indent;
        }

        column += printf("%*s", gap, "") + length;
        for (; length; length--, text++)
            putchar(iscntrl((unsigned char)*text) ? '?' : *text);
    }
    putchar('\n');
}
