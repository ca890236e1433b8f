#!/usr/bin/env bash
# Usage: connections.sh PLAIT FAULTY_PLAIT TRANSPORT
# The qp and fairness benchmarks, in all that needs no RDMA device.
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")
faulty=$(realpath "$2")
export PLAIT_TRANSPORT=$3 PLAIT_INTERFACE=lo PLAIT_TIMEOUT=60

# pair STATUS ARGUMENTS...
pair() {
    expect "$1" "$plait" run -n 2 "$plait" bench "${@:2}"
}

# rows LIST: those fields of every result, on one line.
rows() {
    grep -v '#' out | sed -E 's/^ +//; s/ +/ /g' | cut -d ' ' -f "$1" | xargs
}

headings() {
    grep -m 1 '#bytes' out | xargs
}

# start_server ARGUMENTS...: sets server and port.
start_server() {
    local line
    mkfifo server-messages
    timeout -k 5 100 "$plait" bench qp -p 0 "$@" >server-out 2>server-messages &
    server=$!
    trap 'kill "$server" 2>/dev/null || true' EXIT
    exec {messages}<server-messages
    read -r -t 60 -u "$messages" line
    [[ $line =~ on\ port\ ([0-9]+)\.$ ]] || fail "the server said: $line"
    port=${BASH_REMATCH[1]}
}

# await_server STATUS: leaves its other messages in server-err.
await_server() {
    local status=0
    cat <&"$messages" >server-err
    wait "$server" || status=$?
    trap - EXIT
    same "$status" "$1"
}

ours='#connections policy setup[ms] memory[KiB] #QPs #wrong'

test_bandwidth_has_the_columns_of_perftest() {
    pair 0 qp -q 1,5 -n 7 -t 3 -F -N -c rc
    same "$(headings)" "#bytes #iterations BW peak[MiB/sec] BW average[MiB/sec] MsgRate[Mpps] $ours"
    same "$(rows 1,2,6,7,11)" \
        "65536 7 1 dedicated 0 65536 7 1 pooled 0 65536 35 5 dedicated 0 65536 35 5 pooled 0"
}

test_json_follows_the_formulas_and_agrees_with_the_table() {
    local unit flags
    for unit in 1048576 125000000; do
        flags=(--out_json)
        ((unit == 1048576)) || flags+=(--report_gbits)
        pair 0 qp -q 3 -n 50 -s 10K -b --policy pooled "${flags[@]}"
        json_holds perftest_out.json "def near(\$other; \$slack): (. - \$other | fabs) <= \$slack + 1e-6 * \$other;
            .format == 1 and .ok and .bidirectional and (.results | length == 1) and (.results[0] |
            (300 / .seconds) as \$rate | .n_iterations == 300 and .setup_ms > 0 and
            (.MsgRate | near(\$rate / 1e6; 0)) and (.BW_average | near(\$rate * 10240 / $unit; 0)) and
            (.BW_average | near($(rows 4); 0.0051)))"
    done
    contains out "BW average[Gb/sec]"
}

test_latency_has_the_columns_of_perftest() {
    pair 0 qp --latency -q 4 --policy dedicated --out_json_file report
    same "$(headings)" "#bytes #iterations t_min[usec] t_max[usec] t_typical[usec] t_avg[usec] t_stdev[usec] \
99% percentile[usec] 99.9% percentile[usec] $ours"
    same "$(rows 1,2,10,11,15)" "2 1000 4 dedicated 0"
    # shellcheck disable=SC2016 # The variable is jq's.
    json_holds report '.results[0] | [.t_min, .t_typical, .percentile_99, .["percentile_99.9"], .t_max] as $times |
        $times == ($times | sort) and .t_min > 0 and 2 * .t_avg * 998 <= .seconds * 1e6'
}

test_a_timed_run_ends_cleanly() {
    local mode
    for mode in -F -b --latency; do
        pair 0 qp -D 0.05 -q 3 -s 20K "$mode" --out_json_file report
        json_holds report '.ok and (.results | length == 2 and all(.n_iterations > 0 and .seconds > 0))'
    done
    same "$(headings)" "#bytes #iterations t_avg[usec] tps average $ours"
}

test_every_size() {
    pair 0 qp -a -n 2 -q 2 --policy pooled -J -
    json_holds out '.ok and [.results[].MsgSize] == [range(1; 24) | pow(2; .)]'
}

test_a_thousand_pooled_connections() {
    pair 0 qp -q 1024 -s 100 --policy pooled
    same "$(rows 2,6,11)" "5120 1024 0"
}

test_a_byte_that_never_came_is_caught_on_every_connection() {
    expect 1 "$plait" run -n 2 "$faulty" bench qp -q 3 -s 1000 -n 2 --policy pooled --out_json_file report
    same "$(rows 11)" 4
    json_holds report '.ok == false and .wrong == 4'
    expect 1 "$plait" run -n 2 "$faulty" bench qp -q 3 -s 1000 -n 2 --policy pooled --latency
    same "$(rows 15)" 8
}

test_a_server_and_its_client_print_the_same() {
    start_server -q 2 -n 5
    expect 0 "$plait" bench qp -q 2 127.0.0.1 -p "$port" -n 5
    await_server 0
    same "$(rows 2,7)" "10 dedicated 10 pooled"
    cmp out server-out
}

test_a_server_outlasts_a_client_with_another_token() {
    PLAIT_TOKEN=ours start_server -n 1
    PLAIT_TOKEN=theirs expect 1 "$plait" bench qp -n 1 -p "$port" 127.0.0.1
    PLAIT_TOKEN=ours expect 0 "$plait" bench qp -n 1 -p "$port" 127.0.0.1
    await_server 0
    contains server-err "Dropped a caller"
}

test_ends_with_different_flags_both_fail() {
    start_server -s 8
    expect 1 "$plait" bench qp -s 16 -p "$port" 127.0.0.1
    await_server 1
    contains err "The two ends differ"
    contains server-err "The two ends differ"
}

test_an_end_that_cannot_start_fails_both() {
    start_server --out_json_file report
    PLAIT_TRANSPORT=rc expect 1 "$plait" bench qp -d absent -p "$port" 127.0.0.1
    await_server 1
    contains err "needs an RDMA device"
    json_holds report '.ok == false and (.error | startswith("The client has failed"))'
}

test_a_server_gives_up() {
    PLAIT_TIMEOUT=0.1 expect 1 "$plait" bench qp -p 0
    contains err "No client came"
}

test_fairness_has_a_row_for_each_size() {
    pair 0 fairness -s 0,100,3M -D 0.05 -J report
    same "$(rows 1,8)" "0 0 100 0 3145728 0"
    json_holds report '.format == 1 and .ok and .results[0].bulk_mbps == 0 and .results[2].bulk_mbps > 0 and
        all(.results[]; .calls > 0 and .median_us <= .percentile_99_us and .percentile_99_us <= .max_us)'
}

run_tests
