#!/usr/bin/env bash
# Usage: check.sh PLAIT FAULTY_PLAIT
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")
faulty=$(realpath "$2")
export PLAIT_INTERFACE=lo

# On loopback a rate shows only how busy the CPUs are.
quick=(check --duration 0.01 --min-share 0 -J report)

# on_hosts STATUS RANKS HOSTS VARIABLE_OF_RANK_1 COMMAND...
on_hosts() {
    # shellcheck disable=SC2016
    expect "$1" "$plait" run -n "$2" --grace 5 sh -c 'export PLAIT_HOST=h$((PLAIT_RANK % $0))
        [ "$PLAIT_RANK" != 1 ] || export "$1"; shift; exec "$@"' "${@:3}"
}

faults_are() {
    same "$(jq -c '[.faults[] | [.kind, (.suspects[] | .rank, .host, .device)]]' report)" "$1"
}

test_one_rank_measures_nothing_and_says_so() {
    PLAIT_TRANSPORT=tcp expect 0 "$plait" check
    contains out "only one rank"
}

test_one_host() {
    expect 0 "$plait" run -n 3 "$plait" "${quick[@]}"
    contains out "Over shared memory" "no cable or switch was tested" "Healthy: 3 links"
    fits_terminal
}

test_every_pair_has_a_rate_in_one_matrix() {
    PLAIT_TRANSPORT=tcp on_hosts 0 5 3 A=1 "$plait" "${quick[@]}" -J -
    json_holds out '.format == 1 and .ok and .faults == [] and ([.ranks[].host] == ["h0", "h1", "h2", "h0", "h1"])'
    json_holds out '[.matrices[] | .name, ([.bytes_per_second[][] | numbers] | length)] == ["TCP", 20]'
}

test_a_least_rate_fails_the_check() {
    PLAIT_TRANSPORT=tcp on_hosts 1 2 2 A=1 "$plait" "${quick[@]}" --min-rate 100000000
    faults_are '[["slow",0,"h0","TCP",1,"h1","TCP"]]'
    contains out "third host" "Unhealthy: 1 fault."
}

test_one_wrong_bit_is_found() {
    PLAIT_TRANSPORT=tcp on_hosts 1 3 3 SPOIL=bit "$faulty" "${quick[@]}"
    faults_are '[["corrupt",1,"h1","TCP"]]'
    contains out "rank 1 on h1, TCP" "Next: "
}

test_a_probe_that_dies_or_hangs_is_its_ranks_fault() {
    local spoil
    for spoil in kill:5 freeze:0.3; do
        PLAIT_TRANSPORT=tcp on_hosts 1 2 2 "SPOIL=${spoil%:*}" "$faulty" "${quick[@]}" --timeout "${spoil#*:}"
        faults_are '[["unusable",1,"h1","TCP"]]'
    done
}

test_a_rank_that_dies_or_freezes_is_named() {
    local fault
    export PLAIT_TRANSPORT=tcp PLAIT_FAULT_AFTER=1
    for fault in kill:137 freeze:1; do
        PLAIT_PEER_TIMEOUT=2 on_hosts "${fault#*:}" 3 3 "PLAIT_FAULT=${fault%:*}" "$plait" check -D 0.4 -J report
        faults_are '[["lost",1,"h1",null]]'
    done
}

test_ranks_that_differ_in_transport() {
    PLAIT_TRANSPORT=tcp on_hosts 1 2 2 PLAIT_TRANSPORT=auto "$plait" "${quick[@]}"
    faults_are '[["settings",1,"h1",null]]'
}

test_tcp_does_not_hide_devices_that_are_missing() {
    PLAIT_DEVICES=no_such_device on_hosts 1 2 2 A=1 "$plait" "${quick[@]}"
    faults_are '[["no_rdma",0,"h0",null],["no_rdma",1,"h1",null]]'
    contains report "no_such_device"
}

test_probes_leave_no_traces_of_their_own() {
    mkdir traces
    PLAIT_TRACE=traces expect 0 "$plait" run -n 3 "$plait" "${quick[@]}"
    same "$(find traces -type f | wc -l)" 3
}

test_bad_input() {
    refused "Allowed: seconds from 0.01" "$plait" check -D 0
    refused "Allowed: a whole number from 0 to 100" "$plait" check --min-share 101
    PLAIT_LOG=loud refused 'PLAIT_LOG cannot be "loud"' "$plait" check
    expect 1 "$plait" run -n 2 "$plait" check -J no/such/folder
    contains err 'Cannot write "no/such/folder"'
}

run_tests
