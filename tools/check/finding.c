#include "tools/check/verdict.h"
#include "tools/json.h"

#include <stdarg.h>

json_t *finding_add(json_t *findings, const char *kind, const char *advice, const char *format, ...)
{
    json_t *finding = json_pack("{s:s, s:[]}", "kind", kind, "suspects");
    char text[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    document_set_string(finding, "text", text);
    document_set_string(finding, "next_step", advice);
    json_array_append_new(findings, finding);
    return finding;
}

void finding_suspect(json_t *finding, const struct record *record, int rank, const char *device)
{
    json_array_append_new(json_object_get(finding, "suspects"),
                          json_pack("{s:i, s:o, s:o}", "rank", rank, "host",
                                    document_string(record->members[rank].host), "device",
                                    *device ? document_string(device) : json_null()));
}
