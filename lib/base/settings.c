#include "lib/base/settings.h"

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PREFIX "PLAIT_"
#define FIELD(name) .offset = offsetof(struct settings, name)

enum setting_kind {
    KIND_INTEGER,
    KIND_BYTES,
    KIND_SECONDS,
    KIND_SWITCH,
    KIND_CHOICE,
    KIND_TEXT,
    KIND_SECRET
};

struct setting {
    const char *name;
    size_t offset;
    enum setting_kind kind;
    bool of_process;      /* One runtime serves all of a process's jobs, so they must agree on it. */
    const char *fallback; /* NULL leaves it unset. */
    int64_t least;
    int64_t most;
    const char *const *choices;
    const char *meaning;
};

static const char *const transports[] = {"auto", "rc", "ud", "shm", "tcp", NULL};
static const char *const connect_methods[] = {"auto", "cm", "direct", NULL};
static const char *const remote_writes[] = {"strict", "narrow", "wide", NULL};
static const char *const gpu_memories[] = {"off", "auto", "on", NULL};
static const char *const policies[] = {"shared", "dedicated", NULL};
static const char *const algorithms[] = {"auto",   "doubling", "halving",  "ring",         "tree",   "binary",
                                         "chain",  "bruck",    "pairwise", "hierarchical", "direct", "sliced",
                                         "serial", "relay",    "adaptive", "tsengine",     NULL};
static const char *const log_levels[] = {"error", "warn", "info", "debug", NULL};
static const char *const faults[] = {"none", "break", "freeze", "kill", NULL};

static const struct setting table[] = {
    {"PLAIT_RANK", FIELD(rank), KIND_INTEGER, .most = RANKS_MAX - 1, .meaning = "This process's rank."},
    {"PLAIT_SIZE", FIELD(size), KIND_INTEGER, .least = 1, .most = RANKS_MAX,
     .meaning = "The number of ranks in the job."},
    {"PLAIT_ROOT", FIELD(root), KIND_TEXT,
     .meaning = "The rendezvous, as host:port or [IPv6 address]:port. Rank 0 listens there."},
    {"PLAIT_PORT", FIELD(port), KIND_INTEGER, .least = 1, .most = UINT16_MAX,
     .meaning = "Rank 0's port in a job without PLAIT_ROOT. Unset takes a free one, or one derived from the "
                "launcher's job."},
    {"PLAIT_TOKEN", FIELD(token), KIND_SECRET,
     .meaning = "A word that all ranks of the job share. The rendezvous admits no one without it."},
    {"PLAIT_HOST", FIELD(host), KIND_TEXT, true,
     .meaning = "Overrides this rank's host identity: ranks with different values are on different hosts."},
    {"PLAIT_INTERFACE", FIELD(interface), KIND_TEXT,
     .meaning = "The network interface whose address plait_listen gives out, and rank 0 through a store, an "
                "all-gather or PMIx. Unset takes those that can "
                "reach other hosts."},
    {"PLAIT_TRANSPORT", FIELD(transport), KIND_CHOICE, true, "auto", .choices = transports,
     .meaning = "auto is shared memory within a host, and between hosts RDMA hardware, else Soft-RoCE, else "
                "TCP. Any other value applies to every pair of ranks: rc is RDMA connections, and ud "
                "reliable datagrams."},
    {"PLAIT_DEVICES", FIELD(devices), KIND_TEXT, true,
     .meaning = "The RDMA devices to choose from, in NCCL_IB_HCA syntax. Unset means all."},
    {"PLAIT_CONNECT", FIELD(connect), KIND_CHOICE, true, "auto", .choices = connect_methods,
     .meaning = "How queue pairs are connected: cm through rdma_cm, direct by exchanging QP numbers. auto is "
                "rdma_cm where both ends have it and it finds a route, else direct."},
    {"PLAIT_GID_INDEX", FIELD(gid_index), KIND_INTEGER, true, .most = 255,
     .meaning = "The GID table entry to use. Unset chooses by type and address."},
    {"PLAIT_TRAFFIC_CLASS", FIELD(traffic_class), KIND_INTEGER, false, "0", .most = 255,
     .meaning = "The traffic class byte of RDMA packets. Its top six bits are the DSCP."},
    {"PLAIT_SERVICE_LEVEL", FIELD(service_level), KIND_INTEGER, true, "0", .most = 15,
     .meaning = "The InfiniBand service level of direct connections."},
    {"PLAIT_PKEY_INDEX", FIELD(pkey_index), KIND_INTEGER, true, "0", .most = 65535,
     .meaning = "The partition key index of direct connections."},
    {"PLAIT_REMOTE_WRITE", FIELD(remote_write), KIND_CHOICE, true, "narrow", .choices = remote_writes,
     .meaning = "What an RC peer can write to. strict is only the ranges that it is granted, each registered "
                "for that time. narrow adds Plait's landing buffers while they are in use. wide adds all "
                "allocated and registered memory, and so registers nothing for a message."},
    {"PLAIT_GPU_MEMORY", FIELD(gpu_memory), KIND_CHOICE, true, "off", .choices = gpu_memories,
     .meaning = "Whether GPU memory can be registered, which takes one of PLAIT_MAX_QPS on each rail. auto "
                "needs dma-buf or peer memory on every rail. on takes peer memory for granted."},
    {"PLAIT_MAX_QPS", FIELD(max_qps), KIND_INTEGER, true, .least = 1, .most = 1 << 20,
     .meaning = "Hard cap on the QPs of this process, of every type and state. 1 needs datagrams. Unset "
                "chooses from the device."},
    {"PLAIT_GROUP_POLICY", FIELD(policy), KIND_CHOICE, false, "shared", .choices = policies,
     .meaning = "Whether a group or stream shares QPs with others over the same peers, or has its own."},
    {"PLAIT_GROUP_QUOTA", FIELD(quota), KIND_INTEGER, .least = 2, .most = 1 << 20,
     .meaning = "The most QPs that may be open on one group's account. Unset means only PLAIT_MAX_QPS."},
    {"PLAIT_MAX_MEMORY", FIELD(max_memory), KIND_BYTES, true, "32M", .least = 2 << 20,
     .most = INT64_C(1) << 40,
     .meaning = "The bound on each link's buffers. RDMA also keeps within the locked-memory limit."},
    {"PLAIT_PATHS", FIELD(paths), KIND_INTEGER, true, "8", .least = 1, .most = 64,
     .meaning = "Most paths to a peer with bulk traffic, over all rails."},
    {"PLAIT_ALGO", FIELD(algo), KIND_CHOICE, false, "auto", .choices = algorithms,
     .meaning =
         "Forces an algorithm. A collective that lacks it, or cannot use it, takes the one that auto would."},
    {"PLAIT_REPRODUCIBLE", FIELD(reproducible), KIND_SWITCH, false, "0",
     .meaning = "With 1, a reduction's bits depend only on the values and the order of the ranks."},
    {"PLAIT_TIMEOUT", FIELD(timeout), KIND_SECONDS, false, "600", .least = MILLISECOND,
     .most = 10000000 * SECOND, .meaning = "Seconds until a call fails."},
    {"PLAIT_PEER_TIMEOUT", FIELD(peer_timeout), KIND_SECONDS, true, "30", .least = SECOND / 2,
     .most = 10000000 * SECOND, .meaning = "Seconds until a silent peer counts as lost."},
    {"PLAIT_LOG", FIELD(log), KIND_CHOICE, false, "warn", .choices = log_levels,
     .meaning = "The least serious messages that go to stderr."},
    {"PLAIT_TRACE", FIELD(trace), KIND_TEXT, true,
     .meaning = "A folder in which each process writes a trace. `plait trace` joins them for Perfetto."},
    {"PLAIT_TRACE_LIMIT", FIELD(trace_limit), KIND_BYTES, true, "64M", .least = 1 << 20,
     .most = INT64_C(1) << 40, .meaning = "The bound on each process's trace. The oldest events go first."},
    {"PLAIT_COUNTERS", FIELD(counters), KIND_TEXT, true,
     .meaning = "A file, NAME.prom or NAME.json. Each process keeps its counters in a copy with its rank "
                "before the ending."},
    {"PLAIT_FAULT", FIELD(fault), KIND_CHOICE, false, "none", .choices = faults,
     .meaning =
         "A fault to rehearse. break fails the rank's RDMA and TCP connections again and again, freeze "
         "stops the process with SIGSTOP, and kill ends it with SIGKILL."},
    {"PLAIT_FAULT_RANK", FIELD(fault_rank), KIND_INTEGER, .most = RANKS_MAX - 1,
     .meaning = "The rank that PLAIT_FAULT strikes. Unset means every rank that has the setting."},
    {"PLAIT_FAULT_AFTER", FIELD(fault_after), KIND_SECONDS, false, "1", .least = MILLISECOND,
     .most = 10000000 * SECOND, .meaning = "Seconds from plait_init to PLAIT_FAULT, and between breaks."},
};

_Static_assert(LENGTH_OF(table) <= SETTINGS_MAX, "settings.sources has an entry per setting");

const char *transport_name(enum transport transport)
{
    return transports[transport];
}

const char *connect_method_name(enum connect_method method)
{
    return connect_methods[method];
}

const char *algorithm_name(enum algorithm_name algorithm)
{
    return algorithms[algorithm];
}

const char *fault_name(enum fault fault)
{
    return faults[fault];
}

static bool is_text(const struct setting *setting)
{
    return setting->kind == KIND_TEXT || setting->kind == KIND_SECRET;
}

static void format_number(const struct setting *setting, int64_t number, char *text, size_t size)
{
    if (number == SETTING_UNSET)
        text[0] = '\0';
    else if (setting->kind == KIND_CHOICE)
        snprintf(text, size, "%s", setting->choices[number]);
    else if (setting->kind == KIND_SECONDS)
        snprintf(text, size, "%.10g", to_seconds((uint64_t)number));
    else if (setting->kind == KIND_BYTES && (size_t)number % MIB == 0)
        snprintf(text, size, "%zuM", (size_t)number / MIB);
    else
        snprintf(text, size, "%" PRId64, number);
}

static void format_value(const struct settings *settings, const struct setting *setting,
                         char text[SETTING_TEXT_MAX])
{
    const void *field = (const char *)settings + setting->offset;

    if (setting->kind == KIND_SECRET)
        snprintf(text, SETTING_TEXT_MAX, "%s", *(const char *)field ? "(hidden)" : "");
    else if (setting->kind == KIND_TEXT)
        memcpy(text, field, SETTING_TEXT_MAX);
    else
        format_number(setting, *(const int64_t *)field, text, SETTING_TEXT_MAX);
}

static void format_allowed(const struct setting *setting, char text[SETTING_TEXT_MAX])
{
    static const char *const nouns[] = {[KIND_INTEGER] = "a whole number",
                                        [KIND_BYTES] = "bytes, with K, M or G if you like,",
                                        [KIND_SECONDS] = "seconds"};
    char least[32];
    char most[32];

    if (is_text(setting)) {
        snprintf(text, SETTING_TEXT_MAX, "text of up to %d bytes", SETTING_TEXT_MAX - 1);
    } else if (setting->kind == KIND_SWITCH) {
        snprintf(text, SETTING_TEXT_MAX, "0 or 1");
    } else if (setting->kind == KIND_CHOICE) {
        text = stpcpy(text, setting->choices[0]);
        for (const char *const *choice = setting->choices + 1; *choice; choice++)
            text = stpcpy(stpcpy(text, choice[1] ? ", " : " or "), *choice);
    } else {
        format_number(setting, setting->least, least, sizeof least);
        format_number(setting, setting->most, most, sizeof most);
        snprintf(text, SETTING_TEXT_MAX, "%s from %s to %s", nouns[setting->kind], least, most);
    }
}

/* What a number's suffix multiplies it by, or 0 if the setting has no such unit. */
static double unit_of(const struct setting *setting, const char *suffix)
{
    static const char prefixes[] = "kmg";

    suffix += strspn(suffix, " \t");
    if (setting->kind == KIND_SECONDS)
        return !*suffix || !strcasecmp(suffix, "s") ? (double)SECOND : 0;
    if (!*suffix)
        return 1;

    const char *prefix = strchr(prefixes, tolower((unsigned char)*suffix));
    bool ends_well = !suffix[1] || !strcasecmp(suffix + 1, "b") || !strcasecmp(suffix + 1, "ib");

    return setting->kind == KIND_BYTES && prefix && ends_well ? (double)(KIB << 10 * (prefix - prefixes)) : 0;
}

static bool parse_choice(const char *const *choices, const char *text, int64_t *out)
{
    for (int64_t choice = 0; choices[choice]; choice++) {
        if (!strcasecmp(text, choices[choice])) {
            *out = choice;
            return true;
        }
    }
    return false;
}

static bool parse_switch(const char *text, int64_t *out)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true", NULL};

    if (!parse_choice(words, text, out))
        return false;
    *out %= 2;
    return true;
}

static bool parse_number(const struct setting *setting, const char *text, int64_t *out)
{
    int64_t is_on;

    if (setting->kind == KIND_SWITCH)
        return parse_switch(text, out);
    if (setting->kind == KIND_CHOICE)
        return parse_choice(setting->choices, parse_switch(text, &is_on) ? (is_on ? "on" : "off") : text,
                            out);

    /* The host program's locale must not change what "0.5" means. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *suffix;
    double number = strtod_l(text, &suffix, plain);
    double unit = unit_of(setting, suffix);

    freelocale(plain);
    number *= unit;
    if (suffix == text || unit == 0 || !(number >= (double)setting->least && number <= (double)setting->most))
        return false;
    if (setting->kind == KIND_INTEGER && number != (double)(int64_t)number)
        return false;

    *out = (int64_t)number;
    return true;
}

static plait_status apply(struct settings *settings, const struct setting *setting, const char *value,
                          enum setting_source source)
{
    void *field = (char *)settings + setting->offset;
    char text[SETTING_TEXT_MAX] = {0};
    size_t length = strlen(value);

    for (; length && isspace((unsigned char)*value); length--)
        value++;
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    if (length >= sizeof text)
        return fail(PLAIT_ERROR_ARGUMENT, "%s is %zu bytes long. The most allowed is %zu.", setting->name,
                    length, sizeof text - 1);
    snprintf(text, sizeof text, "%.*s", (int)length, value);

    if (is_text(setting)) {
        memcpy(field, text, sizeof text);
    } else if (!length && !setting->fallback) {
        *(int64_t *)field = SETTING_UNSET;
    } else if (!parse_number(setting, length ? text : setting->fallback, field)) {
        char allowed[SETTING_TEXT_MAX];

        format_allowed(setting, allowed);
        return fail(PLAIT_ERROR_ARGUMENT, "%s cannot be \"%s\". Allowed: %s.", setting->name, text, allowed);
    }

    settings->sources[setting - table] = length ? source : SOURCE_DEFAULT;
    return PLAIT_OK;
}

void settings_init(struct settings *settings)
{
    memset(settings, 0, sizeof *settings);
    for (size_t index = 0; index < LENGTH_OF(table); index++)
        apply(settings, &table[index], "", SOURCE_DEFAULT);
}

/* Levenshtein's distance, ignoring case. */
static size_t edit_distance(const char *known, const char *typed, size_t typed_length)
{
    size_t row[64];
    size_t known_length = strlen(known);

    for (size_t column = 0; column <= known_length; column++)
        row[column] = column;

    for (size_t line = 0; line < typed_length; line++) {
        size_t diagonal = row[0]++;

        for (size_t column = 1; column <= known_length; column++) {
            size_t replaced = diagonal + (known[column - 1] != toupper((unsigned char)typed[line]));

            diagonal = row[column];
            row[column] = smaller(replaced, smaller(row[column], row[column - 1]) + 1);
        }
    }
    return row[known_length];
}

/* The setting whose name is most like `name`; `*distance` is 0 if they differ in case at most. */
static const struct setting *nearest_setting(const char *name, size_t length, size_t *distance)
{
    const struct setting *nearest = table;

    *distance = 0;
    for (const struct setting *setting = table; setting < table + LENGTH_OF(table); setting++) {
        if (strlen(setting->name) == length && !strncmp(setting->name, name, length))
            return setting;
    }

    *distance = SIZE_MAX;
    for (size_t index = 0; index < LENGTH_OF(table); index++) {
        size_t edits = edit_distance(table[index].name, name, smaller(length, SETTING_TEXT_MAX));

        if (edits < *distance) {
            *distance = edits;
            nearest = &table[index];
        }
    }
    return nearest;
}

static plait_status fail_unknown(const char *name, size_t length, const struct setting *nearest,
                                 size_t distance)
{
    int shown = (int)smaller(length, SETTING_TEXT_MAX);

    if (distance <= 3)
        return fail(PLAIT_ERROR_ARGUMENT, "%.*s is not a setting. Did you mean %s?", shown, name,
                    nearest->name);
    return fail(PLAIT_ERROR_ARGUMENT, "%.*s is not a setting. `plait info` lists them.", shown, name);
}

plait_status settings_set(struct settings *settings, const char *name, const char *value,
                          enum setting_source source)
{
    size_t distance;
    const struct setting *setting = nearest_setting(name, strlen(name), &distance);

    if (distance)
        return fail_unknown(name, strlen(name), setting, distance);
    return apply(settings, setting, value, source);
}

/* The setting that a NAME=VALUE entry sets, if any. Otherwise `logger`, if given, hears of a misspelling. */
static const struct setting *setting_of_variable(const char *variable, const struct logger *logger)
{
    size_t length = strcspn(variable, "=");
    size_t distance;

    if (strncasecmp(variable, PREFIX, strlen(PREFIX)) != 0 || !variable[length])
        return NULL;

    const struct setting *setting = nearest_setting(variable, length, &distance);

    if (!distance && !strncmp(variable, setting->name, length))
        return setting;

    if (logger) {
        fail_unknown(variable, length, setting, distance);
        log_write(logger, LOG_WARN, "%s", plait_last_error());
    }
    return NULL;
}

plait_status settings_read_environment(struct settings *settings, char *const *environment)
{
    plait_status status = PLAIT_OK;

    /* A bad value stops nothing yet: with its rank and root a process can still tell the others why it fails.
     */
    for (char *const *variable = environment; *variable; variable++) {
        const struct setting *setting = setting_of_variable(*variable, NULL);

        if (setting && apply(settings, setting, strchr(*variable, '=') + 1, SOURCE_ENVIRONMENT) != PLAIT_OK)
            status = PLAIT_ERROR_ARGUMENT;
    }
    if (status != PLAIT_OK)
        return status;

    struct logger logger = settings_logger(settings);

    for (char *const *variable = environment; *variable; variable++)
        setting_of_variable(*variable, &logger);
    return PLAIT_OK;
}

static bool is_same(const struct settings *left, const struct settings *right, const struct setting *setting)
{
    const char *ours = (const char *)left + setting->offset;
    const char *theirs = (const char *)right + setting->offset;

    return is_text(setting) ? !strcmp(ours, theirs) : !memcmp(ours, theirs, sizeof(int64_t));
}

plait_status settings_check_same_process(const struct settings *running, const struct settings *wanted)
{
    for (const struct setting *setting = table; setting < table + LENGTH_OF(table); setting++) {
        char old_value[SETTING_TEXT_MAX];
        char new_value[SETTING_TEXT_MAX];

        if (!setting->of_process || is_same(running, wanted, setting))
            continue;

        format_value(running, setting, old_value);
        format_value(wanted, setting, new_value);
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s is \"%s\", but this process already runs Plait with \"%s\". All the jobs of one "
                    "process must use the same value.",
                    setting->name, new_value, old_value);
    }
    return PLAIT_OK;
}

void settings_report(const struct settings *settings, plait_fact_fn *report, void *user)
{
    static const char *const sources[] = {"default", "environment", "config"};

    for (size_t index = 0; index < LENGTH_OF(table); index++) {
        const struct setting *setting = &table[index];
        char text[SETTING_TEXT_MAX];

        format_value(settings, setting, text);
        report(user, "setting", setting->name, "value", text);
        report(user, "setting", setting->name, "source", sources[settings->sources[index]]);
        report(user, "setting", setting->name, "default", setting->fallback ? setting->fallback : "");
        format_allowed(setting, text);
        report(user, "setting", setting->name, "allowed", text);
        report(user, "setting", setting->name, "scope", setting->of_process ? "process" : "job");
        report(user, "setting", setting->name, "meaning", setting->meaning);
    }
}
