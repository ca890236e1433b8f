#include "tools/progress.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_REST_OF_LINE "\033[K"

enum {
    BAR_WIDTH = 20,
    USUAL_COLUMNS = 80,
    LINE_SIZE = 160
};

static bool is_shown;

/* 0 if stderr cannot redraw a line. */
static int terminal_columns(void)
{
    const char *kind = getenv("TERM");
    struct winsize window;

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    return window.ws_col ? window.ws_col : USUAL_COLUMNS;
}

static int write_count(char *line, uint64_t done, uint64_t total)
{
    char bar[BAR_WIDTH + 1] = "";

    if (!total)
        return snprintf(line, LINE_SIZE, "%" PRIu64 " done, ", done);

    for (int cell = 0; cell < BAR_WIDTH; cell++)
        bar[cell] = (double)done * BAR_WIDTH >= (double)total * (cell + 1) ? '#' : '.';
    return snprintf(line, LINE_SIZE, "[%s] %" PRIu64 "/%" PRIu64 " ", bar, done, total);
}

void progress_show(uint64_t done, uint64_t total, const char *format, ...)
{
    int columns = terminal_columns();
    char line[LINE_SIZE];
    va_list arguments;

    if (!columns)
        return;

    int length = write_count(line, done, total);

    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - (size_t)length, format, arguments);
    va_end(arguments);

    for (char *letter = line; *letter; letter++)
        *letter = isprint((unsigned char)*letter) ? *letter : '?';

    /* A full line would wrap. The cursor goes back so that another process's output overwrites this. */
    fprintf(stderr, "\r%.*s" ERASE_REST_OF_LINE "\r", columns - 1, line);
    is_shown = true;
}

void progress_clear(void)
{
    if (is_shown)
        fputs("\r" ERASE_REST_OF_LINE, stderr);
    is_shown = false;
}
