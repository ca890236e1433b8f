#include "lib/base/clock.h"
#include "lib/base/numbers.h"
#include "lib/base/settings.h"
#include "tests/support/test.h"

#include <sys/mman.h>
#include <unistd.h>

static struct settings settings;

static void start_from_defaults(void)
{
    settings_init(&settings);
}

static plait_status set(const char *name, const char *value)
{
    return settings_set(&settings, name, value, SOURCE_CONFIG);
}

static const struct {
    const char *name;
    const char *value;
    const int64_t *field;
    int64_t expected;
} good_values[] = {
    {"PLAIT_TRANSPORT", " Rc\t\n", &settings.transport, TRANSPORT_RC},
    {"plait_log", "DEBUG", &settings.log, LOG_DEBUG},
    {"PLAIT_MAX_QPS", " 2 ", &settings.max_qps, 2},
    {"PLAIT_TRAFFIC_CLASS", "255", &settings.traffic_class, 255},
    {"PLAIT_MAX_MEMORY", "2097152", &settings.max_memory, 2 * MIB},
    {"PLAIT_MAX_MEMORY", "4096k", &settings.max_memory, 4 * MIB},
    {"PLAIT_MAX_MEMORY", "64 MiB", &settings.max_memory, 64 * MIB},
    {"PLAIT_MAX_MEMORY", "1.5GB", &settings.max_memory, 1536 * MIB},
    {"PLAIT_TIMEOUT", "0.25", &settings.timeout, SECOND / 4},
    {"PLAIT_TIMEOUT", "90 S", &settings.timeout, 90 * SECOND},
    {"PLAIT_REPRODUCIBLE", "True", &settings.reproducible, 1},
    {"PLAIT_REPRODUCIBLE", "off", &settings.reproducible, 0},
    {"PLAIT_GPU_MEMORY", "1", &settings.gpu_memory, GPU_MEMORY_ON},
};

START_TEST(case_white_space_and_units_are_understood_and_an_empty_value_is_the_default)
{
    int64_t fallback = *good_values[_i].field;

    assert_ok(set(good_values[_i].name, good_values[_i].value));
    ck_assert_int_eq(*good_values[_i].field, good_values[_i].expected);
    assert_ok(set(good_values[_i].name, " "));
    ck_assert_int_eq(*good_values[_i].field, fallback);
}
END_TEST

/* A name, a value, and what the error allows. */
static const char *const bad_values[][3] = {
    {"PLAIT_TRANSPORT", "r", "Allowed: auto, rc, "},
    {"PLAIT_LOG", "warn info", "Allowed: error, warn, info or debug."},
    {"PLAIT_LOG", "1", "Allowed: error, warn, info or debug."},
    {"PLAIT_REPRODUCIBLE", "2", "Allowed: 0 or 1."},
    {"PLAIT_MAX_QPS", "0", "Allowed: a whole number from 1 to 1048576."},
    {"PLAIT_MAX_QPS", "2.5", "a whole number"},
    {"PLAIT_MAX_QPS", "4k", "a whole number"},
    {"PLAIT_RANK", "-1", "from 0 to"},
    {"PLAIT_RANK", "zero", "from 0 to"},
    {"PLAIT_SIZE", "18446744073709551617", "from 1 to"},
    {"PLAIT_TRAFFIC_CLASS", "256", "from 0 to 255."},
    {"PLAIT_MAX_MEMORY", "1M", "with K, M or G if you like, from 2M"},
    {"PLAIT_MAX_MEMORY", "8Mbit", "bytes"},
    {"PLAIT_TIMEOUT", "0", "seconds from 0.001"},
    {"PLAIT_TIMEOUT", "5m", "seconds"},
    {"PLAIT_TIMEOUT", "nan", "seconds"},
    {"PLAIT_TIMEOUT", "inf", "seconds"},
};

START_TEST(a_bad_value_is_named_with_what_is_allowed_and_changes_nothing)
{
    struct settings before = settings;

    assert_fails(set(bad_values[_i][0], bad_values[_i][1]), PLAIT_ERROR_ARGUMENT, bad_values[_i][0]);
    assert_contains(plait_last_error(), bad_values[_i][1]);
    assert_contains(plait_last_error(), bad_values[_i][2]);
    ck_assert_mem_eq(&settings, &before, sizeof settings);
}
END_TEST

START_TEST(text_keeps_its_case_and_is_never_cut_short)
{
    char text[SETTING_TEXT_MAX + 1] = "";

    assert_ok(set("PLAIT_HOST", "  Node 7 "));
    ck_assert_str_eq(settings.host, "Node 7");

    memset(text, 'x', SETTING_TEXT_MAX);
    assert_fails(set("PLAIT_HOST", text), PLAIT_ERROR_ARGUMENT, "256 bytes long. The most allowed is 255.");
    assert_ok(set("PLAIT_HOST", text + 1));
    ck_assert_str_eq(settings.host, text + 1);
}
END_TEST

START_TEST(an_unknown_name_is_refused_with_the_nearest_one)
{
    assert_fails(set("PLAIT_MAXQP", "4"), PLAIT_ERROR_ARGUMENT, "Did you mean PLAIT_MAX_QPS?");
    assert_fails(set("", "4"), PLAIT_ERROR_ARGUMENT, "`plait info` lists them.");
}
END_TEST

static const char *warnings_from(char *const *environment)
{
    static char text[4096];
    int log = memfd_create("log", 0);
    int original = dup(STDERR_FILENO);

    dup2(log, STDERR_FILENO);
    assert_ok(settings_read_environment(&settings, environment));
    dup2(original, STDERR_FILENO);

    memset(text, 0, sizeof text);
    ck_assert_int_ge(pread(log, text, sizeof text - 1, 0), 0);
    return text;
}

START_TEST(a_misspelt_variable_gets_a_warning_and_has_no_effect)
{
    const char *warnings = warnings_from((char *[]){"PLAIT_TRANSPROT=tcp", "plait_transport=tcp", "PLAITS=1",
                                                    "PLAIT_FRIED_EGGS=2", "PLAIT_SIZE=3", NULL});

    assert_contains(warnings, "PLAIT_TRANSPROT is not a setting. Did you mean PLAIT_TRANSPORT?");
    assert_contains(warnings, "plait_transport is not a setting. Did you mean PLAIT_TRANSPORT?");
    assert_contains(warnings, "PLAIT_FRIED_EGGS is not a setting. `plait info` lists them.");
    ck_assert(!strstr(warnings, "PLAITS") && !strstr(warnings, "PLAIT_SIZE"));
    ck_assert_int_eq(settings.transport, TRANSPORT_AUTO);
    ck_assert_int_eq(settings.size, 3);

    ck_assert_str_eq(warnings_from((char *[]){"PLAIT_TRANSPROT=tcp", "PLAIT_LOG=error", NULL}), "");
}
END_TEST

START_TEST(variables_after_a_bad_one_are_still_read)
{
    assert_fails(settings_read_environment(&settings, (char *[]){"PLAIT_ALGO=fast", "PLAIT_RANK=5", NULL}),
                 PLAIT_ERROR_ARGUMENT, "PLAIT_ALGO cannot be \"fast\"");
    ck_assert_int_eq(settings.rank, 5);
}
END_TEST

START_TEST(jobs_of_one_process_must_agree_only_on_its_settings)
{
    struct settings running = settings;

    assert_ok(set("PLAIT_TIMEOUT", "5"));
    assert_ok(set("PLAIT_MAX_MEMORY", "32768K"));
    assert_ok(settings_check_same_process(&running, &settings));

    assert_ok(set("PLAIT_TRANSPORT", "tcp"));
    assert_fails(settings_check_same_process(&running, &settings), PLAIT_ERROR_ARGUMENT,
                 "PLAIT_TRANSPORT is \"tcp\", but this process already runs Plait with \"auto\"");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_from_defaults, NULL);
    tcase_add_loop_test(tests, case_white_space_and_units_are_understood_and_an_empty_value_is_the_default, 0,
                        LENGTH_OF(good_values));
    tcase_add_loop_test(tests, a_bad_value_is_named_with_what_is_allowed_and_changes_nothing, 0,
                        LENGTH_OF(bad_values));
    tcase_add_test(tests, text_keeps_its_case_and_is_never_cut_short);
    tcase_add_test(tests, an_unknown_name_is_refused_with_the_nearest_one);
    tcase_add_test(tests, a_misspelt_variable_gets_a_warning_and_has_no_effect);
    tcase_add_test(tests, variables_after_a_bad_one_are_still_read);
    tcase_add_test(tests, jobs_of_one_process_must_agree_only_on_its_settings);
}
