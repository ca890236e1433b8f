#!/usr/bin/env bash
# Usage: elastic.sh PLAIT EXAMPLE
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/../tools/common.sh"
plait=$(realpath "$1")
example=$(realpath "$2")
export PLAIT_INTERFACE=lo PLAIT_TIMEOUT=60

test_the_example_trains_through_a_kill_and_a_join() {
    timeout 100 "$plait" run -n 3 --grace 0 --keep-going "$example" start address >job 2>job-errors &
    until [[ -e address ]]; do
        kill -0 $! || fail "the job ended early: $(cat job-errors)"
        sleep 0.05
    done

    expect 0 "$example" join address
    same "$(cat out)" "rank 2 of 3: the last weight is 999.0"

    if wait $!; then
        fail "a job with a killed rank succeeded"
    fi
    contains job-errors "Lost rank 0 on "
    contains job "rank 0 of 3: the last weight is 999.0" "rank 1 of 3: the last weight is 999.0"
}

run_tests
