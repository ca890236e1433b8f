#!/usr/bin/env bash
# Usage: sharing_example.sh PLAIT EXAMPLE
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/../tools/common.sh"
plait=$(realpath "$1")
example=$(realpath "$2")
export PLAIT_INTERFACE=lo PLAIT_TIMEOUT=60

# holds ROW CONDITION: an awk condition on the row of the output that starts with that word.
holds() {
    same "$(tr -d '%,' <out | awk -v row="$1" "\$1 == row { print ($2) }")" 1
}

# shellcheck disable=SC2016 # The fields are awk's.
test_ten_ranks_save_cost_and_keep_their_accuracy() {
    expect 0 "$plait" run -n 10 "$example" cost --samples 6000 --steps 200 --period 2 --batch 8
    holds without '$2 > 0.45 && $2 < 0.55 && $3 > 65 && $4 == 0'
    holds with '$2 > 0.27 && $2 < 0.33 && $5 == 0'
    holds saved '$2 >= 35 && $4 > -4 && $4 < 4'
}

# The time belongs to a benchmark. Here the slow rank has only to be found, and to give work away.
# shellcheck disable=SC2016
test_work_leaves_a_slow_rank() {
    expect 0 "$plait" run -n 2 "$example" speed --samples 1000 --steps 8 --period 2 --batch 10 --delay 1000 \
        --slowdown 20
    holds with '$4 > 10 && $5 == 0'
    contains out "ms a step"
}

test_bad_options_and_missing_data_are_named() {
    refused '--steps cannot take "ten"' "$example" cost --steps ten
    refused Usage "$example" fast
    expect 1 "$example" cost --data nowhere
    contains err "nowhere/train-images-idx3-ubyte.gz" dataset-fashion-mnist
}

run_tests
