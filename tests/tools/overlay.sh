#!/usr/bin/env bash
# Usage: overlay.sh PLAIT
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")

test_adaptive_leads_where_pairs_are_slow() {
    expect 0 "$plait" bench overlay -a "relay, Adaptive,tsengine" -f b -s 128K -w 10 -n 1 --draws 2 --redraw -J report
    contains out "# SIMULATED broadcast of 131072 bytes on 8 hosts"
    json_holds report '.ok and .simulated and (.results | map(.algorithm) == ["relay", "adaptive", "tsengine"] and
        .[0].calls_to_recover == null and .[1].calls_to_recover.worst > 0 and
        (map(.call_virtual_seconds.median) | .[1] > 0.065 and 2 * .[1] < .[0] and 2 * .[1] < .[2]))'
}

test_learned_speeds_are_printed() {
    expect 0 env PLAIT_TRANSPORT=tcp PLAIT_ALGO=adaptive "$plait" run -n 3 \
        "$plait" bench allreduce -b 256K -e 256K --speeds -J report
    contains out "# from   2"
    json_holds report '.learned_bytes_per_second | map(map(. > 0)) ==
        [[false, true, true], [true, false, true], [true, true, false]]'
}

test_other_algorithms_learn_nothing() {
    expect 0 "$plait" run -n 2 "$plait" bench allreduce -b 8K -e 8K --speeds -J -
    json_holds out '.learned_bytes_per_second == [[null, null], [null, null]]'
}

test_bad_flags_are_refused() {
    local flags

    for flags in "-c reduce" "-a fast" "-f C" "-r 1025" "-s 6" "-s 1G" "--draws 0"; do
        # shellcheck disable=SC2086 # A flag and its value.
        expect 2 "$plait" bench overlay $flags
    done
}

run_tests
