#include "tools/info/print.h"

#include "tools/info/facts.h"
#include "tools/text.h"

#include <ctype.h>
#include <plait/plait.h>
#include <stdio.h>
#include <string.h>

enum {
    VALUE_COLUMN = 24
};

static void print_ports(json_t *ports)
{
    const char *name;
    json_t *port;

    printf("\nRDMA ports\n");
    if (!json_object_size(ports))
        printf("  none\n");

    json_object_foreach(ports, name, port)
    {
        const char *field;
        json_t *value;

        print_wrapped(0, 2, name);
        json_object_foreach(port, field, value)
            print_wrapped(printf("    %s", field), VALUE_COLUMN, json_string_value(value));
    }
}

static void print_nodes(json_t *nodes)
{
    const char *name;
    json_t *node;

    printf("\nNUMA nodes\n");
    if (!json_object_size(nodes))
        printf("  unknown\n");

    json_object_foreach(nodes, name, node)
    {
        char text[1100];

        snprintf(text, sizeof text, "CPUs %s%s", field_of(node, "CPUs"),
                 strcmp(field_of(node, "runs here"), "yes") == 0 ? "; this process may run here" : "");
        print_wrapped(printf("  %s", name), VALUE_COLUMN, text);
    }
}

static void print_limits(json_t *limits)
{
    const char *name;
    json_t *limit;

    printf("\nLimits\n");
    json_object_foreach(limits, name, limit)
    {
        const char *value = field_of(limit, "value");
        char text[64];

        snprintf(text, sizeof text, "%s %s", value,
                 isdigit((unsigned char)*value) ? field_of(limit, "unit") : "");
        print_wrapped(printf("  %s", name), VALUE_COLUMN, text);
    }
}

static void print_problems(json_t *problems)
{
    const char *name;
    json_t *problem;

    printf("\nProblems\n");
    if (!json_object_size(problems))
        printf("  none\n");

    json_object_foreach(problems, name, problem)
    {
        print_wrapped(printf("  %s:", field_of(problem, "severity")), 0, name);
        print_wrapped(0, 6, field_of(problem, "problem"));

        /* On one line, to be copied. */
        printf("      $ %s\n", field_of(problem, "fix"));
    }
}

static void print_choices(json_t *choices)
{
    const char *name;
    json_t *choice;

    printf("\nChoices\n");
    json_object_foreach(choices, name, choice)
    {
        print_wrapped(printf("  %s", name), VALUE_COLUMN, field_of(choice, "choice"));
        if (*field_of(choice, "reason"))
            print_wrapped(0, VALUE_COLUMN, field_of(choice, "reason"));
    }
}

static void print_setting(const char *name, const json_t *setting)
{
    const char *value = field_of(setting, "value");
    const char *source = field_of(setting, "source");
    char text[1024];

    if (strcmp(source, "default") != 0)
        snprintf(text, sizeof text, "%s (from the %s)", value, source);
    else
        snprintf(text, sizeof text, *value ? "%s (default)" : "(unset)", value);
    print_wrapped(printf("  %s", name), VALUE_COLUMN, text);

    snprintf(text, sizeof text, "%s Allowed: %s.", field_of(setting, "meaning"),
             field_of(setting, "allowed"));
    print_wrapped(0, 6, text);
}

void print_facts(json_t *facts)
{
    const char *name;
    json_t *setting;

    printf("Plait %s\n", plait_version());
    print_ports(json_object_get(facts, "port"));
    print_nodes(json_object_get(facts, "node"));
    print_limits(json_object_get(facts, "limit"));
    print_choices(json_object_get(facts, "choice"));

    printf("\nSettings\n");
    json_object_foreach(json_object_get(facts, "setting"), name, setting) print_setting(name, setting);
    print_problems(json_object_get(facts, "problem"));
}

static void print_cell(const char *text)
{
    putchar(' ');
    for (; *text; text++) {
        if (strchr("|*<\\", *text))
            putchar('\\');
        putchar(*text);
    }
    printf(" |");
}

void print_settings_table(json_t *facts)
{
    const char *name;
    json_t *setting;

    printf("| Name | Default | Allowed | Scope | Meaning |\n|---|---|---|---|---|\n");
    json_object_foreach(json_object_get(facts, "setting"), name, setting)
    {
        const char *fallback = field_of(setting, "default");

        if (*fallback)
            printf("| `%s` | `%s` |", name, fallback);
        else
            printf("| `%s` | unset |", name);

        print_cell(field_of(setting, "allowed"));
        print_cell(field_of(setting, "scope"));
        print_cell(field_of(setting, "meaning"));
        putchar('\n');
    }
}
