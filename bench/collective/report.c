#include "bench/collective/results.h"
#include "tools/json.h"

enum {
    JSON_FORMAT = 1
};

static json_t *describe_options(const struct options *options)
{
    json_t *object = json_object();

    document_set_integer(object, "minbytes", (long long)options->least_bytes);
    document_set_integer(object, "maxbytes", (long long)options->most_bytes);
    document_set_integer(object, "stepbytes", (long long)options->step_bytes);
    document_set_integer(object, "stepfactor", options->step_factor);
    document_set_integer(object, "iters", options->iterations);
    document_set_integer(object, "warmup_iters", options->warmups);
    document_set_integer(object, "agg_iters", options->calls_per_iteration);
    document_set_integer(object, "run_cycles", options->cycles);
    document_set_integer(object, "check", options->checks);
    document_set_integer(object, "average", options->average);
    document_set_integer(object, "blocking", options->blocking);
    return object;
}

json_t *report_create(const struct collective *collective, const struct options *options, int ranks)
{
    json_t *report = document_create(JSON_FORMAT);

    json_object_set_new(report, "collective", json_string(collective->name));
    document_set_integer(report, "ranks", ranks);
    json_object_set_new(report, "options", describe_options(options));
    json_object_set_new(report, "results", json_array());
    return report;
}

static json_t *describe_measurement(const struct measurement *measurement, bool checked)
{
    if (!measurement->algorithm)
        return json_null();

    json_t *object = json_object();

    json_object_set_new(object, "algorithm", json_string(measurement->algorithm));
    json_object_set_new(object, "time_us", json_real(measurement->microseconds));
    json_object_set_new(object, "algbw", json_real(measurement->algorithm_bandwidth));
    json_object_set_new(object, "busbw", json_real(measurement->bus_bandwidth));
    json_object_set_new(object, "wrong",
                        checked ? json_integer((json_int_t)measurement->wrong) : json_null());
    return object;
}

void report_add_result(json_t *report, const struct result *result)
{
    json_t *object = json_object();

    document_set_integer(object, "size", (long long)result->bytes);
    document_set_integer(object, "count", (long long)result->count);
    json_object_set_new(object, "type", json_string(result->type));
    json_object_set_new(object, "redop", json_string(result->op));
    document_set_integer(object, "root", result->root);
    json_object_set_new(object, "out_of_place", describe_measurement(&result->out_of_place, result->checked));
    json_object_set_new(object, "in_place", describe_measurement(&result->in_place, result->checked));
    json_array_append_new(json_object_get(report, "results"), object);
}

void report_finish(json_t *report, const struct verdict *verdict, const char *error)
{
    document_set_integer(report, "wrong", (long long)verdict->wrong);
    json_object_set_new(report, "avg_busbw", json_real(verdict->mean_bus_bandwidth));
    json_object_set_new(report, "error", error ? document_string(error) : json_null());
    json_object_set_new(report, "ok", json_boolean(!error && !verdict->wrong && !verdict->too_slow));
}
