#include "tools/command.h"

#include "tools/text.h"

#include <plait/plait.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUMMARY_COLUMN = 19
};

static void print_help(const struct menu *menu)
{
    printf("Usage: %s COMMAND [ARGUMENTS]\n\n", command_name());
    print_wrapped(0, 0, menu->description);

    printf("\nCommands:\n");
    for (const struct command *command = menu->commands; command->name; command++)
        print_wrapped(printf("  %s", command->name), SUMMARY_COLUMN, command->summary);

    printf("\nOptions:\n");
    print_wrapped(printf("  -h, --help"), SUMMARY_COLUMN, "Print this text. Every command has its own.");
    print_wrapped(printf("  --version"), SUMMARY_COLUMN, "Print the version.");
}

int menu_main(int argc, char **argv, const void *context)
{
    const struct menu *menu = context;
    const char *word = argc > 1 ? argv[1] : "";
    char allowed[512] = "";

    if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
        print_help(menu);
        return EXIT_SUCCESS;
    }
    if (!strcmp(word, "--version")) {
        printf("plait %s\n", plait_version());
        return EXIT_SUCCESS;
    }

    for (const struct command *command = menu->commands; command->name; command++) {
        if (!strcmp(word, command->name)) {
            command_name_extend(word);
            return command->main(argc - 1, argv + 1, command->context);
        }
        listing_add(allowed, sizeof allowed, "%s", command->name);
    }

    if (argc < 2)
        refuse("A command is missing. Allowed: %s, --help, --version.", allowed);
    refuse("\"%s\" is not a command. Allowed: %s, --help, --version.", word, allowed);
}
