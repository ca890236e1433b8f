/* A command's flags. One table feeds getopt_long, --help and the errors. Bad input exits with EXIT_USAGE. */
#ifndef PLAIT_TOOLS_FLAGS_H
#define PLAIT_TOOLS_FLAGS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    FLAG_LONG_ONLY = 256 /* The first key that is not a letter. */
};

struct flag {
    int key;           /* Its letter, or FLAG_LONG_ONLY or more. */
    const char *name;  /* NULL ends a table. */
    const char *value; /* What --help calls its value, or NULL if it takes none. */
    const char *help;
};

struct usage {
    const char *operands; /* What may follow the flags, or NULL if nothing may. */
    const char *description;
    const struct flag *flags;
};

/* A flag as it was given. */
struct argument {
    const struct flag *flag;
    const char *text;
};

typedef void argument_fn(const struct argument *argument, void *options);

/* Calls `take` for each flag, and returns the index of the first operand. On --help it prints and exits. */
int flags_parse(const struct usage *usage, int argc, char **argv, argument_fn *take, void *options);

_Noreturn void argument_refuse(const struct argument *argument, const char *allowed);

int argument_integer(const struct argument *argument, int least, int most);
double argument_seconds(const struct argument *argument);

/* Some of the names, with commas between them. Returns a bit for each. */
unsigned argument_set(const struct argument *argument, const char *const *names, unsigned count);

/* K, M and G are powers of 1024. */
size_t argument_bytes(const struct argument *argument, size_t least);

#endif
