#include "tools/info/facts.h"

#include "tools/json.h"

static json_t *member_of(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

void facts_add(json_t *facts, const char *section, const char *item, const char *field, const char *value)
{
    json_t *name = document_string(item);

    document_set_string(member_of(member_of(facts, section), json_string_value(name)), field, value);
    json_decref(name);
}

void facts_add_problem(json_t *facts, const char *item, bool stops_jobs, const char *problem, const char *fix)
{
    facts_add(facts, "problem", item, "severity", stops_jobs ? "error" : "warning");
    facts_add(facts, "problem", item, "problem", problem);
    facts_add(facts, "problem", item, "fix", fix);
}

static void collect_fact(void *facts, const char *section, const char *item, const char *field,
                         const char *value)
{
    facts_add(facts, section, item, field, value);
}

plait_status facts_collect(const plait_config *config, json_t *facts)
{
    member_of(facts, "port");
    member_of(facts, "node");
    member_of(facts, "problem");
    return plait_inspect(config, collect_fact, facts);
}

json_t *facts_item(const json_t *facts, const char *section, const char *item)
{
    return json_object_get(json_object_get(facts, section), item);
}

const char *field_of(const json_t *item, const char *field)
{
    const char *value = json_string_value(json_object_get(item, field));

    return value ? value : "";
}
