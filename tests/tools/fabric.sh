#!/usr/bin/env bash
# Usage: fabric.sh PLAIT
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")

# 1 MiB and its headers take 85.6 us at 100 Gb/s. The times are the wire's alone, so no window is registered.
test_flows_collide_on_a_spine_and_queue_in_an_incast() {
    expect 0 env PLAIT_REMOTE_WRITE=wide "$plait" bench fabric -c permutation,one-path,incast -a single -r 16 \
        --leaf 4 --spines 4 -s 1M -w 1 -n 1 -J report
    contains out "# SIMULATED messages of 1048576 bytes"
    same "$(awk '!/^#/ { print $1, $2, $4, $14 }' out | xargs)" \
        "permutation 16 single 0 one-path 16 single 0 incast 4 single 0"
    json_holds report '.ok and .simulated and (.results | map(.longest_virtual_us / 85.6) |
        .[0] > 2 and .[1] > 1 and .[1] < 1.2 and .[2] > 3 and .[2] < 3.2)'
}

test_multipath_uses_the_spines_that_one_path_leaves_idle() {
    expect 0 "$plait" bench fabric -c permutation -r 16 --leaf 4 --spines 4 -s 1M -n 2 -J -
    json_holds out '.ok and (.results | map(.arm) == ["single", "rc", "ud", "auto"] and
        .[0].peak_qps == 2 and .[1].peak_qps > 2 and .[2].peak_qps == 1 and
        all(.[1:][]; .change_percent < 0))'
}

test_a_slow_spine_holds_up_no_flow_for_long() {
    expect 0 "$plait" bench fabric -c permutation -r 16 --leaf 4 --spines 4 --slow-spines 1 -s 1M -n 2 -J -
    json_holds out '.ok and (.results | .[1].change_percent < -20 and
        (map(.longest_virtual_us) | (.[1:] | max) < 0.6 * .[0]))'
}

test_loss_drops_packets_and_a_seed_repeats_them() {
    local first

    expect 0 "$plait" bench fabric -c loss -a single -l 0,2 -s 256K --loss-bytes 4M -S 7 -J -
    first=$(jq .results out)
    expect 0 "$plait" bench fabric -c loss -a single -l 0,2 -s 256K --loss-bytes 4M -S 7 -J -
    json_holds out ".results == $first"
    json_holds out '.results | .[0].dropped_packets == 0 and .[1].dropped_packets > 0 and .[1].rounds == 16 and
        .[1].wire_ratio > .[0].wire_ratio and .[1].goodput_gbps < .[0].goodput_gbps'
}

test_bad_lists_are_refused() {
    local flags

    for flags in "-c ring" "-a rc," "-l 51" "-l nan" "-l 1,,2" "-l 1%" "-r 1" "-s 2G"; do
        # shellcheck disable=SC2086 # A flag and its value.
        expect 2 "$plait" bench fabric $flags
    done
}

run_tests
