/* The schedule and the verdict of plait check, on made-up fabrics. */
#include "tests/support/test.h"
#include "tools/check/schedule.h"
#include "tools/check/verdict.h"
#include "tools/info/facts.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    RANKS_MOST = 64,
    MTU = 4096,
    ANY = -1,
    RATE = 10000000,
};

/* It strikes what leaves one host and slot for another host. */
struct defect {
    int from;
    int slot;
    int to;
    enum trouble trouble;
    bool is_passing;
};

static struct record record;
static struct verdict verdict;
static struct defect defects[8];
static int defect_count;
static int host_count;
static bool is_shuffled; /* Slot J of host I is on rail (I + J) mod R. */
static int rounds;

static void tear_down(void)
{
    verdict_free(&verdict);
    record_free(&record);
}

/* Rank R is on host R mod `hosts`. */
static void make_cluster(int ranks, int hosts, int rails)
{
    record_init(&record, ranks);
    record.least_share = 0.6;
    host_count = hosts;
    defect_count = rounds = 0;
    is_shuffled = false;
    for (int rank = 0; rank < ranks; rank++) {
        struct member *member = &record.members[rank];

        *member = (struct member){.transport = "auto", .port_count = rails};
        snprintf(member->host, sizeof member->host, "h%d", rank % hosts);
        snprintf(member->fabric, sizeof member->fabric, "%s", rails ? "RoCE" : "");
        for (int slot = 0; slot < rails; slot++)
            snprintf(member->ports[slot].name, sizeof member->ports[slot].name, "nic%d", slot);
    }
}

static void add_defect(int from, int slot, int to, enum trouble trouble)
{
    defects[defect_count++] = (struct defect){from, slot, to, trouble, false};
}

static void spoil_port(int host, int slot, enum trouble trouble)
{
    add_defect(host, slot, ANY, trouble);
    add_defect(ANY, slot, host, trouble);
}

static int rail_of(struct end end)
{
    return (end.slot + end.rank % host_count * is_shuffled) %
           (is_shuffled ? record.members->port_count : SLOTS);
}

static enum trouble defect_of(const struct wire *wire, int side)
{
    struct end from = wire->ends[side];
    struct end to = wire->ends[!side];

    if (is_shuffled && rail_of(from) != rail_of(to))
        return TROUBLE_SILENCE;
    for (const struct defect *defect = defects; defect < defects + defect_count; defect++) {
        if ((defect->from == ANY || defect->from == from.rank % host_count) &&
            (defect->to == ANY || defect->to == to.rank % host_count) &&
            defect->slot == (defect->from == ANY ? to : from).slot && !(defect->is_passing && wire->attempts))
            return defect->trouble;
    }
    return TROUBLE_NONE;
}

static enum reach reach_under(enum trouble in, enum trouble out)
{
    if (out == TROUBLE_UNUSABLE)
        return REACH_NOTHING;
    if (in == TROUBLE_UNUSABLE || in == TROUBLE_UNMET || out == TROUBLE_UNMET)
        return REACH_OPENED;
    if (in == TROUBLE_SILENCE || out == TROUBLE_SILENCE)
        return in == TROUBLE_SILENCE ? REACH_MET : REACH_HEARD;
    if (in == TROUBLE_MTU || out == TROUBLE_MTU)
        return in == TROUBLE_MTU ? REACH_ANSWERED : REACH_FULL_SIZE;
    return REACH_END;
}

static void measure(struct wire *wire, int mtu)
{
    struct probe_result results[2];

    for (int side = 0; side < 2; side++) {
        enum trouble out = defect_of(wire, side);
        enum trouble in = defect_of(wire, !side);

        results[side] = (struct probe_result){.reach = reach_under(in, out)};
        if (results[side].reach != REACH_END)
            continue;

        /* Sound wires differ a little, and lose a packet now and then. */
        results[side].rate =
            out == TROUBLE_SLOW ? RATE / 10.0 : RATE * (1 - 0.1 * (wire->ends[side].rank % 3));
        results[side].bytes = 1000 * MTU;
        results[side].resent = out == TROUBLE_LOSS ? 30 : 21;
        results[side].duplicates = 20;
        results[side].wrong_bytes = in == TROUBLE_WRONG_DATA;
        results[side].breaks = out == TROUBLE_STALL && !mtu;
    }
    wire_take_results(wire, mtu, (const struct probe_result *[]){&results[0], &results[1]});
}

static void assert_disjoint(struct wire *const *round, int count)
{
    bool ranks[RANKS_MOST] = {0};
    int users[RANKS_MOST][SLOTS] = {0};

    for (int index = 0; index < 2 * count; index++) {
        struct end end = round[index / 2]->ends[index % 2];
        int *user = &users[end.rank % host_count][end.slot];

        if (ranks[end.rank] || (end.slot != SLOT_SHM && *user && *user != index / 2 + 1))
            ck_abort_msg("A round has rank %d, or its port, twice", end.rank);
        ranks[end.rank] = true;
        *user = index / 2 + 1;
    }
}

static const char *summarize(const json_t *findings)
{
    static char text[4096];
    FILE *stream = fmemopen(text, sizeof text, "w");

    text[0] = '\0';
    for (size_t index = 0; index < json_array_size(findings); index++) {
        const json_t *finding = json_array_get(findings, index);
        const json_t *suspects = json_object_get(finding, "suspects");
        const char *culprit = field_of(finding, "culprit");

        ck_assert_str_ne(field_of(finding, "next_step"), "");
        fprintf(stream, "%s%s%s%s", index ? "; " : "", field_of(finding, "kind"), *culprit ? " " : "",
                culprit);
        for (size_t at = 0; at < json_array_size(suspects); at++) {
            const json_t *suspect = json_array_get(suspects, at);

            fprintf(stream, " %d@%s/%s", (int)json_integer_value(json_object_get(suspect, "rank")),
                    field_of(suspect, "host"), field_of(suspect, "device"));
        }
    }
    fclose(stream);
    return text;
}

/* Returns the faults. */
static const char *run_check(void)
{
    struct wire *round[RANKS_MOST];
    struct schedule schedule;

    record_find_hosts(&record);
    schedule_init(&schedule, &record);
    for (int count; (count = schedule_next_round(&schedule, round)); rounds++) {
        assert_disjoint(round, count);
        for (struct wire **wire = round; wire < round + count; wire++) {
            if (wire_is_rdma(*wire))
                measure(*wire, MTU);
            if (!wire_is_rdma(*wire) || (!(*wire)->flows[0].failure && !(*wire)->flows[1].failure))
                measure(*wire, 0);
            (*wire)->attempts++;
        }
    }
    schedule_free(&schedule);
    verdict = verdict_reach(&record, NULL);
    return summarize(verdict.faults);
}

#define assert_faults(expected)                                                                              \
    do {                                                                                                     \
        const char *faults = run_check();                                                                    \
        ck_assert_str_eq(faults, expected);                                                                  \
    } while (0)

static const char *first_text(void)
{
    return field_of(json_array_get(verdict.faults, 0), "text");
}

START_TEST(every_pair_meets_once_on_every_rail_in_the_fewest_rounds)
{
    int ranks = _i;
    int met[RANKS_MOST][RANKS_MOST] = {0};

    make_cluster(ranks, ranks, 3);
    assert_faults("");
    ck_assert_int_eq(rounds, ranks == 1 ? 0 : 3 * (ranks - 1 + ranks % 2));
    ck_assert_int_eq(record.wire_count, 3 * ranks * (ranks - 1) / 2);
    for (const struct wire *wire = record.wires; wire < record.wires + record.wire_count; wire++) {
        int *slots = &met[wire->ends[0].rank][wire->ends[1].rank];

        ck_assert(wire->ends[0].rank < wire->ends[1].rank && wire->attempts == 1);
        ck_assert(!(*slots >> wire->ends[0].slot & 1));
        *slots |= 1 << wire->ends[0].slot;
    }
}
END_TEST

START_TEST(one_bad_port_is_named_alone)
{
    static const enum trouble troubles[] = {TROUBLE_SLOW,  TROUBLE_STALL,   TROUBLE_LOSS,      TROUBLE_MTU,
                                            TROUBLE_UNMET, TROUBLE_SILENCE, TROUBLE_WRONG_DATA};
    char expected[64];

    for (int hosts = 3; hosts <= 6; hosts++) {
        for (int culprit = 0; culprit < hosts; culprit++) {
            if (record.size)
                tear_down();
            make_cluster(hosts, hosts, 2);
            spoil_port(culprit, 1, troubles[_i]);
            snprintf(expected, sizeof expected, "%s port %d@h%d/nic1", trouble_name(troubles[_i]), culprit,
                     culprit);
            assert_faults(expected);
        }
    }
}
END_TEST

START_TEST(a_one_way_cut_has_its_direction)
{
    make_cluster(4, 4, 1);
    add_defect(_i ? ANY : 2, 0, _i ? 2 : ANY, TROUBLE_SILENCE);
    assert_faults("cut port 2@h2/nic0");
    assert_contains(first_text(), _i ? "only to nic0 on h2" : "only from nic0 on h2");
}
END_TEST

START_TEST(two_culprits_each_have_their_own_trouble)
{
    make_cluster(4, 4, 1);
    spoil_port(3, 0, TROUBLE_SILENCE);
    spoil_port(1, 0, TROUBLE_SLOW);
    assert_faults("slow port 1@h1/nic0; cut port 3@h3/nic0");
}
END_TEST

START_TEST(one_bad_pair_blames_neither_end)
{
    make_cluster(3 + _i, 3 + _i, 1);
    add_defect(2, 0, 0, TROUBLE_SILENCE);
    assert_faults("cut link 0@h0/nic0 2@h2/nic0");
    assert_contains(first_text(), "only to nic0 on h0");
}
END_TEST

START_TEST(two_hosts_cannot_tell_the_end)
{
    make_cluster(_i ? 4 : 2, 2, 2);
    spoil_port(1, 1, TROUBLE_SILENCE);
    assert_faults(_i ? "cut link 0@h0/nic1 1@h1/nic1 2@h0/nic1 3@h1/nic1" : "cut link 0@h0/nic1 1@h1/nic1");
    assert_contains(first_text(), "third host");
}
END_TEST

START_TEST(a_least_rate_judges_what_has_no_rival)
{
    make_cluster(2, 2, 1);
    spoil_port(1, 0, TROUBLE_SLOW);
    record.least_rate = _i ? RATE / 2.0 : 0;
    assert_faults(_i ? "slow link 0@h0/nic0 1@h1/nic0" : "");
    ck_assert_str_eq(summarize(verdict.notes), _i ? "" : "scope");
}
END_TEST

START_TEST(a_whole_rail_or_a_partition_is_the_fabric)
{
    make_cluster(4, 4, 2);
    if (_i)
        add_defect(ANY, 1, ANY, TROUBLE_MTU);
    for (int pair = 0; pair < 4 && !_i; pair++)
        add_defect(pair / 2, 1, 2 + pair % 2, TROUBLE_MTU);
    assert_faults("mtu fabric 0@h0/nic1 1@h1/nic1 2@h2/nic1 3@h3/nic1");
}
END_TEST

START_TEST(the_ranks_of_a_bad_port_share_one_fault)
{
    make_cluster(8, 3, 1);
    spoil_port(1, 0, TROUBLE_LOSS);
    assert_faults("loss port 1@h1/nic0 4@h1/nic0 7@h1/nic0");
}
END_TEST

START_TEST(a_rank_that_cannot_open_its_port_is_to_blame_even_of_two)
{
    make_cluster(2, 2, 1);
    add_defect(1, 0, ANY, TROUBLE_UNUSABLE);
    snprintf(record.errors[1], sizeof record.errors[1], "The locked-memory limit is 64 KiB.");
    assert_faults("unusable port 1@h1/nic0");
    assert_contains(first_text(), "64 KiB");
}
END_TEST

START_TEST(rails_in_any_order_find_each_other)
{
    make_cluster(4, 4, 3);
    is_shuffled = true;
    for (int index = 0; index < 4 * 3 && _i / 2; index++)
        record.members[index / 3].ports[index % 3].network[0] =
            (char)('a' + rail_of((struct end){index / 3, index % 3}));
    if (_i % 2)
        spoil_port(2, 1, TROUBLE_SILENCE);

    assert_faults(_i % 2 ? "cut port 2@h2/nic1" : "");
    ck_assert_str_eq(summarize(verdict.notes), "");
    if (_i == 2)
        ck_assert_int_eq(rounds, 9);
}
END_TEST

START_TEST(fewer_rails_are_a_fault_if_a_port_is_idle)
{
    make_cluster(3, 3, 2);
    record.members[1].port_count = 1;
    if (_i) {
        strcpy(record.members[1].idle_port, "nic1");
        strcpy(record.members[1].idle_reason, "It is down.");
    }
    assert_faults(_i ? "rails 1@h1/nic1" : "");
    ck_assert_str_eq(summarize(verdict.notes), _i ? "" : "rails 1@h1/");
}
END_TEST

START_TEST(a_spare_port_does_not_hide_a_dead_one)
{
    make_cluster(3, 3, 2);
    record.members[1].port_count = record.members[2].port_count = 1;
    if (_i)
        spoil_port(0, 0, TROUBLE_SILENCE);
    assert_faults(_i ? "cut 0@h0/nic0" : "");
    ck_assert_int_eq(strstr(summarize(verdict.notes), "unmeasured 0@h0/nic1") != NULL, !_i);
}
END_TEST

START_TEST(tcp_does_not_hide_a_host_without_rdma)
{
    make_cluster(6, 3, 1);
    for (int rank = 2; rank < 6; rank += 3) {
        record.members[rank].port_count = _i;
        snprintf(record.members[rank].fabric, sizeof record.members[rank].fabric, "%s",
                 _i ? "Soft-RoCE" : "");
    }
    assert_faults("no_rdma 2@h2/ 5@h2/");
}
END_TEST

START_TEST(a_cluster_without_rdma_is_judged_on_tcp)
{
    make_cluster(3, 3, 0);
    if (_i)
        spoil_port(1, SLOT_TCP, TROUBLE_SLOW);
    assert_faults(_i ? "slow port 1@h1/TCP" : "");
    ck_assert_str_eq(summarize(verdict.notes), "no_rdma");
}
END_TEST

START_TEST(what_passes_the_second_time_is_a_note_unless_the_data_was_wrong)
{
    static const enum trouble troubles[] = {TROUBLE_SLOW, TROUBLE_LOSS, TROUBLE_WRONG_DATA};

    make_cluster(4, 4, 1);
    add_defect(0, 0, 1, troubles[_i]);
    defects[0].is_passing = true;
    assert_faults(_i == 2 ? "corrupt link 0@h0/nic0 1@h1/nic0" : "");
    ck_assert_str_eq(summarize(verdict.notes), _i == 1 ? "unsteady 0@h0/nic0 1@h1/nic0" : "");
}
END_TEST

START_TEST(a_large_cluster_has_one_culprit_too)
{
    make_cluster(RANKS_MOST, RANKS_MOST, 8);
    spoil_port(41, 5, TROUBLE_SLOW);
    assert_faults("slow port 41@h41/nic5");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, every_pair_meets_once_on_every_rail_in_the_fewest_rounds, 1, 10);
    tcase_add_loop_test(tests, one_bad_port_is_named_alone, 0, 7);
    tcase_add_loop_test(tests, a_one_way_cut_has_its_direction, 0, 2);
    tcase_add_test(tests, two_culprits_each_have_their_own_trouble);
    tcase_add_loop_test(tests, one_bad_pair_blames_neither_end, 0, 3);
    tcase_add_loop_test(tests, two_hosts_cannot_tell_the_end, 0, 2);
    tcase_add_loop_test(tests, a_least_rate_judges_what_has_no_rival, 0, 2);
    tcase_add_loop_test(tests, a_whole_rail_or_a_partition_is_the_fabric, 0, 2);
    tcase_add_test(tests, the_ranks_of_a_bad_port_share_one_fault);
    tcase_add_test(tests, a_rank_that_cannot_open_its_port_is_to_blame_even_of_two);
    tcase_add_loop_test(tests, rails_in_any_order_find_each_other, 0, 4);
    tcase_add_loop_test(tests, fewer_rails_are_a_fault_if_a_port_is_idle, 0, 2);
    tcase_add_loop_test(tests, a_spare_port_does_not_hide_a_dead_one, 0, 2);
    tcase_add_loop_test(tests, tcp_does_not_hide_a_host_without_rdma, 0, 2);
    tcase_add_loop_test(tests, a_cluster_without_rdma_is_judged_on_tcp, 0, 2);
    tcase_add_loop_test(tests, what_passes_the_second_time_is_a_note_unless_the_data_was_wrong, 0, 3);
    tcase_add_test(tests, a_large_cluster_has_one_culprit_too);
}
