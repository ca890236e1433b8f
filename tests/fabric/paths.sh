#!/usr/bin/env bash
# Usage: scripts/guest paths.sh PLAIT ecmp|rails
#
# Exact all-reduces on a fabric, with the kernel's count of the bytes on each link.
fabric=$(dirname "$(realpath "$0")")
# shellcheck source=tests/tools/common.sh
source "$fabric/../tools/common.sh"
plait=$(realpath "$1")
export PLAIT_INTERFACE=lo PLAIT_TIMEOUT=100
size=524288

# reduce CALLS: the benchmark fails on a wrong element.
reduce() {
    expect 0 "$plait" run -n 2 "$fabric/on-host" "$plait" bench allreduce -b $size -e $size -w 0 -n "$1"
    contains out "Out of bounds values : 0 OK"
}

reduce_counting_bytes() {
    "$fabric/traffic" >before
    reduce "$1"
    "$fabric/traffic" >after
}

# links_above PATTERN BYTES: how many of those links carried more in the last run.
links_above() {
    awk -v pattern="^($1)\$" -v least="$2" '
        FILENAME == "before" { start[$1] = $2; next }
        $1 ~ pattern && $2 - start[$1] > least { count++ }
        END { print count + 0 }' before after
}

# Sixteen draws miss two of four links about once in ten thousand runs.
spread_over_paths() {
    PLAIT_PATHS=16 reduce_counting_bytes 2
    (($(links_above 'path.' $((size / 4))) >= 3)) || fail "too few paths were used: $(cat before after)"
}

if [[ $2 == ecmp ]]; then
    "$fabric/hosts" 2 --paths 4 --path-rate 40mbit

    test_one_path_takes_one_link() {
        PLAIT_TRANSPORT=rc PLAIT_PATHS=1 reduce_counting_bytes 1
        same "$(links_above 'path.' $((size / 4)))" 1
    }

    test_rc_takes_several_links() {
        PLAIT_TRANSPORT=rc spread_over_paths
    }

    test_datagrams_take_several_links() {
        PLAIT_TRANSPORT=ud spread_over_paths
    }

    test_rc_is_exact_under_delay_and_reordering() {
        "$fabric/shape" port0,port1 delay 2ms reorder 1%
        PLAIT_TRANSPORT=rc reduce 1
        "$fabric/shape" port0,port1
    }

    test_auto_goes_over_to_datagrams_under_loss() {
        "$fabric/shape" port0,port1 loss 3%
        PLAIT_TRANSPORT=auto reduce 3
        "$fabric/shape" port0,port1
        contains err "Using datagrams" "RC is losing packets"
    }
else
    "$fabric/hosts" 2 --rails 2 --shuffle --rate 40mbit

    test_rails_pair_out_of_order() {
        for transport in rc ud; do
            PLAIT_TRANSPORT=$transport reduce_counting_bytes 3
            same "$(links_above 'host.(r1)?' $size)" 4
        done
    }
fi

run_tests
