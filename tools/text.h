/* Text for people: messages on stderr, and paragraphs that fit a terminal. */
#ifndef PLAIT_TOOLS_TEXT_H
#define PLAIT_TOOLS_TEXT_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    EXIT_USAGE = 2
};

/* The words that name the running command, such as "plait bench allreduce". */
const char *command_name(void);
void command_name_extend(const char *word);

/* Writes a line to stderr in one piece, so that those of several ranks do not mix. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Complains, and exits with EXIT_USAGE. */
_Noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds an entry to the comma-separated list in `list`, as far as it fits. */
void listing_add(char *list, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Finishes a line of stdout that has reached `column` with `text`, wrapped and indented to `indent`. */
void print_wrapped(int column, int indent, const char *text);

#endif
