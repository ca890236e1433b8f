#!/usr/bin/env bash
# Usage: scripts/guest pool.sh PLAIT CENSUS
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")
census=$(realpath "$2")
export PLAIT_TRANSPORT=rc PLAIT_INTERFACE=lo PLAIT_TIMEOUT=100

# take_census GROUPS: sets peak to the most QPs that one of 12 ranks was seen with.
# The algorithm is one that talks to every rank.
take_census() {
    PLAIT_ALGO=pairwise expect 0 "$census" 12 "$1" rdma resource show qp
    peak=$(sed -n 's/^peak //p' out)
    same "$(grep -c ' pid ' out)" "$(sed -n 's/^total //p' out)"
    echo "groups $1, cap ${PLAIT_MAX_QPS:-none}: at most $peak QPs in $(sed -n 's/^counts //p' out) counts"
}

test_eight_groups_keep_within_four_qps() {
    PLAIT_MAX_QPS=4 take_census 8
    same "$peak" 4
}

test_datagrams_serve_eight_groups_with_one_qp() {
    PLAIT_TRANSPORT=ud PLAIT_MAX_QPS=1 take_census 8
    same "$peak" 1
}

# That 11 are seen also shows that the tests above can fail.
test_without_a_cap_eight_groups_use_as_many_qps_as_one() {
    take_census 1
    same "$peak" 11
    take_census 8
    same "$peak" 11
}

test_the_qp_benchmark_shows_the_kernels_count() {
    expect 0 "$plait" run -n 2 "$plait" bench qp -d rxe0 -i 1 -x 1 -R -q 1,12 -n 2 -b --out_json_file -
    json_holds out '.ok and .transport == "rc" and [.results[].kernel_qps] == [1, 1, 12, 1]'

    PLAIT_MAX_QPS=3 expect 0 "$plait" run -n 2 "$plait" bench qp --latency --policy dedicated -q 6 -n 2
    same "$(awk 'END { print $2, $10, $11, ($14 >= 1 && $14 <= 3), $15 }' out)" "12 6 dedicated 1 0"
}

test_the_fairness_benchmark_insists_on_one_qp() {
    expect 0 "$plait" run -n 2 "$plait" bench fairness -s 1M -D 0 -J -
    json_holds out '.ok and .results[0].peak_qps == 1'

    PLAIT_GROUP_POLICY=dedicated expect 1 "$plait" run -n 2 "$plait" bench fairness -s 1M -D 0
    contains err "The groups had 2 QPs"
}

run_tests
