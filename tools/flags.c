#include "tools/flags.h"

#include "tools/text.h"

#include <assert.h>
#include <ctype.h>
#include <getopt.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    FLAGS_MAX = 32,
    HELP_COLUMN = 28,
    SECONDS_MAX = 10000000
};

struct label {
    char text[48];
};

static struct label label_of(const struct flag *flag)
{
    struct label label;

    if (flag->key < FLAG_LONG_ONLY)
        snprintf(label.text, sizeof label.text, "-%c (--%s)", flag->key, flag->name);
    else
        snprintf(label.text, sizeof label.text, "--%s", flag->name);
    return label;
}

static void print_flag(const struct flag *flag)
{
    int column = flag->key < FLAG_LONG_ONLY ? printf("  -%c, ", flag->key) : printf("      ");

    column += printf("--%s", flag->name);
    if (flag->value)
        column += printf(" %s", flag->value);
    print_wrapped(column, HELP_COLUMN, flag->help);
}

static void print_help(const struct usage *usage)
{
    printf("Usage: %s [OPTIONS]%s%s\n\n", command_name(), usage->operands ? " " : "",
           usage->operands ? usage->operands : "");
    print_wrapped(0, 0, usage->description);

    printf("\nOptions:\n");
    for (const struct flag *flag = usage->flags; flag->name; flag++)
        print_flag(flag);
    print_flag(&(struct flag){'h', "help", NULL, "Print this text."});
}

_Noreturn static void refuse_unknown(const struct usage *usage, const char *word)
{
    char allowed[1024] = "";

    for (const struct flag *flag = usage->flags; flag->name; flag++)
        listing_add(allowed, sizeof allowed, "%s", label_of(flag).text);
    refuse("\"%s\" is not an option. Allowed: %s, -h (--help).", word, allowed);
}

static const struct flag *flag_of(const struct usage *usage, int key)
{
    for (const struct flag *flag = usage->flags; flag->name; flag++) {
        if (flag->key == key)
            return flag;
    }
    return NULL;
}

/* getopt_long has rejected `word`. */
_Noreturn static void refuse_word(const struct usage *usage, const char *word)
{
    const struct flag *flag = flag_of(usage, optopt);

    if (flag && flag->value)
        refuse("%s needs a value, %s: %s", label_of(flag).text, flag->value, flag->help);
    if (flag)
        refuse("%s takes no value.", label_of(flag).text);
    refuse_unknown(usage, word);
}

int flags_parse(const struct usage *usage, int argc, char **argv, argument_fn *take, void *options)
{
    /* The plus stops at the first operand: what follows a program's name is that program's. */
    char letters[2 * FLAGS_MAX + 3] = "+h";
    struct option names[FLAGS_MAX + 2] = {{"help", no_argument, NULL, 'h'}};
    struct option *name = names + 1;
    char *letter = letters + strlen(letters);

    for (const struct flag *flag = usage->flags; flag->name; flag++) {
        assert(flag - usage->flags < FLAGS_MAX);
        *name++ = (struct option){flag->name, flag->value ? required_argument : no_argument, NULL, flag->key};
        if (flag->key < FLAG_LONG_ONLY)
            letter += snprintf(letter, 3, "%c%s", flag->key, flag->value ? ":" : "");
    }

    opterr = 0;
    for (int key, at = 1; (key = getopt_long(argc, argv, letters, names, NULL)) != -1; at = optind) {
        if (key == 'h') {
            print_help(usage);
            exit(EXIT_SUCCESS);
        }
        if (key == '?')
            refuse_word(usage, argv[at]);
        take(&(struct argument){flag_of(usage, key), optarg}, options);
    }

    if (optind < argc && !usage->operands)
        refuse_unknown(usage, argv[optind]);
    return optind;
}

void argument_refuse(const struct argument *argument, const char *allowed)
{
    refuse("%s cannot be \"%s\". Allowed: %s.", label_of(argument->flag).text, argument->text, allowed);
}

int argument_integer(const struct argument *argument, int least, int most)
{
    char allowed[64];
    char *end;
    long long number = strtoll(argument->text, &end, 10);

    if (end != argument->text && !*end && number >= least && number <= most)
        return (int)number;

    if (least == most)
        snprintf(allowed, sizeof allowed, "only %d", least);
    else
        snprintf(allowed, sizeof allowed, "a whole number from %d to %d", least, most);
    argument_refuse(argument, allowed);
}

double argument_seconds(const struct argument *argument)
{
    char allowed[64];
    char *end;
    double seconds = strtod(argument->text, &end);

    if (end != argument->text && !*end && seconds >= 0 && seconds <= SECONDS_MAX)
        return seconds;

    snprintf(allowed, sizeof allowed, "seconds from 0 to %d", SECONDS_MAX);
    argument_refuse(argument, allowed);
}

static unsigned argument_name(const struct argument *argument, const char *name, size_t length,
                              const char *const *names, unsigned count)
{
    char allowed[256] = "";

    for (unsigned index = 0; index < count; index++) {
        if (strlen(names[index]) == length && !strncasecmp(name, names[index], length))
            return index;
        listing_add(allowed, sizeof allowed, "%s", names[index]);
    }
    argument_refuse(argument, allowed);
}

unsigned argument_set(const struct argument *argument, const char *const *names, unsigned count)
{
    const char *rest = argument->text;
    unsigned set = 0;

    do {
        rest += strspn(rest, " ");

        size_t length = strcspn(rest, ",");

        set |= 1U << argument_name(argument, rest, length, names, count);
        rest += length;
    } while (*rest++);
    return set;
}

/* What a suffix such as "", "k", "MB" or "GiB" multiplies by, or 0 if it is no unit. */
static size_t unit_of(const char *suffix)
{
    static const char prefixes[] = "kmg";

    if (!*suffix || !strcasecmp(suffix, "b"))
        return 1;

    const char *prefix = strchr(prefixes, tolower((unsigned char)*suffix));
    bool ends_well = !suffix[1] || !strcasecmp(suffix + 1, "b") || !strcasecmp(suffix + 1, "ib");

    return prefix && ends_well ? (size_t)1024 << 10 * (prefix - prefixes) : 0;
}

size_t argument_bytes(const struct argument *argument, size_t least)
{
    char allowed[128];
    char *suffix;
    long double number = strtold(argument->text, &suffix);
    size_t unit = unit_of(suffix);

    number *= unit;
    if (suffix != argument->text && unit && number >= least && number <= PTRDIFF_MAX)
        return (size_t)number;

    snprintf(allowed, sizeof allowed, "bytes from %zu to %td, with K, M or G if you like", least,
             PTRDIFF_MAX);
    argument_refuse(argument, allowed);
}
