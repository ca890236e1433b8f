#!/usr/bin/env bash
# Usage: usage.sh PLAIT VERSION
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")
version=$2

test_version() {
    expect 0 "$plait" --version
    same "$(cat out)" "plait $version"
}

test_every_command_has_help() {
    local command words
    for command in '' run info check bench 'bench allreduce' 'bench broadcast' 'bench alltoall' 'bench qp' \
        'bench fairness'; do
        read -ra words <<<"$command"
        expect 0 "$plait" "${words[@]}" --help
        contains out "Usage: plait $command" "-h, --help"
        fits_terminal
    done
}

test_unknown_commands() {
    refused "A command is missing. Allowed: run, bench, info" "$plait"
    refused '"walk" is not a command. Allowed: run, bench, info' "$plait" walk
    refused 'plait bench: "gossip" is not a command. Allowed: allreduce, allreduce_many' "$plait" bench gossip
}

test_bad_values_of_a_benchmark() {
    local flag value allowed
    while read -r flag value allowed; do
        refused "cannot be \"$value\". Allowed: $allowed" "$plait" bench allreduce "$flag" "$value"
        contains err "plait bench allreduce: $flag (--"
    done <<'CASES'
-b -1 bytes from 0
-b 8Q bytes
-b nan bytes
-e 99999999999G bytes
-e 18446744073709551617 bytes
-i 0 bytes from 1
-f 1.5 a whole number
-n 0 a whole number from 1
-w -1 a whole number from 0
-m 4294967297 a whole number
-N x a whole number
-c yes a whole number
-o land all, sum, prod, max, min, avg, band, bor, bxor, mulsum
-d f8e4m3 all, int8, uint8
-r -1 a rank, or all
-a 4 a whole number from 0 to 3
-z 4 a whole number from 0 to 3
-T soon seconds
-t 2 only 1
-g 8 a whole number from 0 to 1
CASES
}

test_bad_flags_of_a_benchmark() {
    refused '"-G" is not an option. Allowed: -b (--minbytes)' "$plait" bench allreduce -G 1
    refused '"--local_register" is not an option' "$plait" bench allreduce --local_register 1
    refused '"8M" is not an option' "$plait" bench allreduce 8M
    refused "-e (--maxbytes) needs a value" "$plait" bench allreduce -e
    refused "more than the 33554432 of -e" "$plait" bench allreduce -b 64M
    refused "-o bxor cannot reduce half" "$plait" bench allreduce -o bxor -d float16
    refused "-o mulsum cannot reduce int8. Give -d a floating" "$plait" bench reduce -o mulsum -d i8
    refused 'cannot be "gossip". Allowed: allreduce, allreduce_many' "$plait" bench scale -c gossip
    PLAIT_ALGO=guess refused 'PLAIT_ALGO cannot be "guess"' "$plait" bench scale
    refused "-N 0 never ends" "$plait" bench allreduce -N 0 -J -
    NCCL_TESTS_MIN_BW=fast refused 'NCCL_TESTS_MIN_BW cannot be "fast"' "$plait" bench allreduce
    PLAIT_TRANSPORT=pigeon refused 'PLAIT_TRANSPORT cannot be "pigeon"' "$plait" bench allreduce
}

test_bad_flags_of_info() {
    refused '"--yaml" is not an option. Allowed: --json, --markdown' "$plait" info --yaml
    refused "--json takes no value" "$plait" info --json=1
    refused "cannot be combined" "$plait" info --json --markdown
}

test_output_that_is_lost_is_a_failure() {
    "$plait" info >/dev/full 2>err && fail "it passed"
    contains err "Cannot write to stdout"
}

run_tests
