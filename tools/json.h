/* What the commands' JSON reports share. */
#ifndef PLAIT_TOOLS_JSON_H
#define PLAIT_TOOLS_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Makes Jansson exit with a message when memory runs out, so that no report silently lacks a part. */
void document_setup(void);

/* An object with "command", "format" and "plait_version". Each command numbers its own format, and changes
 * the number when a key goes or changes its meaning. */
json_t *document_create(int format);

/* A JSON string of any bytes. In text that is not UTF-8, those outside ASCII become question marks. */
json_t *document_string(const char *text);

void document_set_integer(json_t *object, const char *key, long long number);
void document_set_real(json_t *object, const char *key, double number);
void document_set_string(json_t *object, const char *key, const char *text);

/* The path "-" is stdout. Returns NULL with errno set. Closing takes that too. */
FILE *document_open(const char *path);
void document_close(FILE *file);

/* Returns false, with errno set, if it was not all written. */
bool document_write(const json_t *document, FILE *file);

/* Complains that the file of -J cannot be written, for the reason in errno. Returns the exit status. */
int document_refuse(const char *path);

/* Sets "ok", writes and closes the file if there is one, and frees the document. Returns the exit status. */
int document_finish(json_t *document, bool passed, FILE *file, const char *path);

#endif
