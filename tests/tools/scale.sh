#!/usr/bin/env bash
# Usage: scale.sh PLAIT FAULTY_PLAIT
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")
faulty=$(realpath "$2")

test_a_budget_bounds_the_qps_and_costs_evictions() {
    PLAIT_ALGO=pairwise expect 0 "$plait" bench scale -r 12 -q 4,none -J report
    contains out "# SIMULATED alltoall of 256 bytes a part"
    same "$(awk '!/^#/ { print $1, $2, $5, $8, $11 }' out | xargs)" "12 4 4 0 pairwise 12 none 11 0 pairwise"
    json_holds report '.ok and .simulated and .results[0].evictions > 0 and
        (.results[1] | .budget == null and .evictions == 0 and .connects == 12 * 11 / 2)'
}

test_every_collective_is_exact() {
    local name

    for name in "${collectives[@]}"; do
        expect 0 "$plait" bench scale -c "$name" -r 7 -q 3 -s 1000 -J -
        json_holds out ".ok and .collective == \"$name\" and (.results[0] | .connects > 0 and .algorithm != \"auto\")"
    done
}

test_a_wrong_element_fails() {
    expect 1 "$faulty" bench scale -c broadcast -r 5 -q 2 -n 1 -J -
    json_holds out '.ok == false and .results[0].wrong == 4'
}

test_a_seed_repeats_the_virtual_times() {
    local first

    expect 0 "$plait" bench scale -r 9 -q 2 -S 7 -J -
    first=$(jq '.results[0] | del(.wall_seconds, .peak_memory_bytes)' out)
    expect 0 "$plait" bench scale -r 9 -q 2 -S 7 -J -
    json_holds out ".results[0] | .first_virtual_us > 0 and del(.wall_seconds, .peak_memory_bytes) == $first"
}

run_tests
