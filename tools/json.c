#include "tools/json.h"

#include "tools/text.h"

#include <errno.h>
#include <plait/plait.h>
#include <stdlib.h>
#include <string.h>

static void *allocate_or_exit(size_t bytes)
{
    void *memory = malloc(bytes);

    if (!memory) {
        complain("This process is out of memory.");
        exit(EXIT_FAILURE);
    }
    return memory;
}

void document_setup(void)
{
    json_set_alloc_funcs(allocate_or_exit, free);
}

json_t *document_create(int format)
{
    return json_pack("{s:s, s:i, s:s}", "command", command_name(), "format", format, "plait_version",
                     plait_version());
}

json_t *document_string(const char *text)
{
    json_t *string = json_string(text);

    if (string)
        return string;

    size_t size = strlen(text) + 1;
    char *plain = memcpy(allocate_or_exit(size), text, size);

    for (char *byte = plain; *byte; byte++) {
        if (*byte & 0x80)
            *byte = '?';
    }

    string = json_string(plain);
    free(plain);
    return string;
}

void document_set_integer(json_t *object, const char *key, long long number)
{
    json_object_set_new(object, key, json_integer(number));
}

void document_set_real(json_t *object, const char *key, double number)
{
    json_object_set_new(object, key, json_real(number));
}

void document_set_string(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, document_string(text));
}

FILE *document_open(const char *path)
{
    return strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
}

void document_close(FILE *file)
{
    if (file && file != stdout)
        fclose(file);
}

bool document_write(const json_t *document, FILE *file)
{
    return json_dumpf(document, file, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) == 0 &&
           fputc('\n', file) != EOF && fflush(file) == 0;
}

int document_refuse(const char *path)
{
    complain("Cannot write \"%s\", the file of -J: %s.", path, strerror(errno));
    return EXIT_FAILURE;
}

int document_finish(json_t *document, bool passed, FILE *file, const char *path)
{
    int exit_status = passed ? EXIT_SUCCESS : EXIT_FAILURE;

    json_object_set_new(document, "ok", json_boolean(passed));
    if (file && !document_write(document, file))
        exit_status = document_refuse(path);
    document_close(file);
    json_decref(document);
    return exit_status;
}
