#!/usr/bin/env bash
# Usage: trace.sh PLAIT OBSERVED
# shellcheck disable=SC2016 # Those are jq's variables.
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/tools/common.sh
source "$here/common.sh"
# shellcheck source=tests/tools/observing.sh
source "$here/observing.sh"
plait=$(realpath "$1")
observed=$(realpath "$2")
export PLAIT_TRACE=folder

# join [OPTIONS]: leaves the events in `events`.
join() {
    expect 0 "$plait" trace -o all.json "$@" folder
    python3 "$here/trace_rules.py" all.json
    jq .traceEvents all.json >events
}

# count NAME [FILTER]
count() {
    jq "map(select(.name == \"$1\" and (${2:-true}))) | length" events
}

# counted NAME: the sum of the ranks' last counters.
counted() {
    jq -s "map(.counters.$1) | add" job.*.json
}

test_ranks_whose_clocks_differ_share_a_timeline() {
    SKEW_SECONDS=1000 PLAIT_TRANSPORT=tcp PLAIT_HOST=$'"},\\\n\xff' expect 0 "$plait" run -n 3 "$observed" traffic 20
    python3 "$here/trace_rules.py" folder/*
    join
    same "$(cat err)" ""
    same "$(count allreduce '.args.call | startswith("allreduce(count 262144, int32, sum) by")')" 60
    same "$(count send '.ph == "b"') $(count recv '.args.call == "recv(count 1, int32, from rank 0, tag 19)"')" "60 1"
    same "$(count process_name '.args.name == "rank 2 on \"},\\??" and .pid == 3')" 1
    same "$(count thread_name '.args.name == "to rank 1 over TCP, rail 0, path 0" and .pid == 1')" 1

    # No rank can leave an all-reduce before all have entered it, give or take the errors of the measurements.
    local slack
    slack=$(jq -s 'map(map(.args.error // empty) | min) | add / 1000' folder/*)
    json_holds events "map(select(.name == \"allreduce\")) | group_by(.pid) | transpose |
        all((map(.ts) | max) <= (map(.ts + .dur) | min) + $slack)"
    json_holds events 'map(.ts // 0) | max < 100e6'

    # Each rank sends and receives two thirds of the buffer twice.
    for name in sent received; do
        same "$(jq "map(select(.name == \"$name\").args.bytes) | add" events)" $((20 * 4 * 1048576))
    done
}

test_connections_agree_with_the_counters() {
    export PLAIT_TRANSPORT=tcp PLAIT_COUNTERS=job.json
    PLAIT_MAX_MEMORY=2M PLAIT_ALGO=pairwise expect 0 "$plait" run -n 10 "$observed" traffic 0
    join
    (($(counted evictions) > 0)) || fail "nothing was evicted"
    same "$(count connect) $(count eviction)" "$(counted connects) $(counted evictions)"

    rm -r folder job.*.json
    PLAIT_FAULT=break PLAIT_FAULT_AFTER=0.005 expect 0 "$plait" run -n 2 "$observed" traffic 40
    join
    (($(count failover '.args.reason == "PLAIT_FAULT is break"') > 0)) || fail "nothing broke"
    same "$(count failover)" "$(counted breaks)"
}

shows_two_stuck_ranks() {
    "$plait" trace -o - folder 2>err | jq .traceEvents >events
    [[ $(count allreduce '.args.outcome == "unfinished" and .dur > 200000') == 2 ]]
}

test_a_job_that_is_stuck_and_then_killed() {
    start "$plait" run -n 3 "$observed" late 1
    eventually shows_two_stuck_ranks
    mapfile -t pids < <(pid_of 0 && pid_of 1 && pid_of 2)
    kill -STOP "${pids[@]}"
    kill -KILL "${pids[@]}"
    finish 137
    shows_two_stuck_ranks || fail "the calls are gone"

    # As if the kill had come in the middle of rank 0's write.
    truncate -s -20 "$(grep -l '"rank":0' folder/*)"
    join
    same "$(count barrier) $(count allreduce)" "3 1"
}

test_the_size_is_bounded_and_the_end_is_kept() {
    PLAIT_TRACE_LIMIT=1M expect 0 "$plait" run -n 2 "$observed" chatter 8
    python3 "$here/trace_rules.py" folder/*
    same "$(find folder -type f -size -513k | wc -l) $(find folder -type f | wc -l)" "4 4"
    join
    same "$(count barrier) $(count allreduce '.args.call | contains("count 3,")')" "0 2"
}

# Whether any are lost depends on the machine's speed. The one that names the job may be among them, and is kept too.
test_events_that_come_too_fast_are_counted() {
    expect 0 "$observed" chatter 50
    expect 0 "$plait" trace -o all.json folder
    json_holds all.json '(.otherData.job | length) == 16 and (.traceEvents |
        map(if .cat == "call" then 1 else .args.events // 0 end) | add | . == 50002 or . == 50003)'
}

test_runs_are_not_mixed() {
    local first
    expect 0 "$plait" run -n 2 "$observed" traffic 1
    expect 0 "$plait" trace folder
    first=$(jq -r .otherData.job "$(cat out)")
    expect 0 "$plait" run -n 3 "$observed" traffic 2
    join
    contains err "other runs, which are left out" "$first"
    same "$(count allreduce)" 6
    join --job "${first:0:8}"
    same "$(count allreduce)" 2

    rm "$(grep -l '"rank":2' folder/plait-*)"
    join
    contains err "Only 2 of the job's 3 ranks"
}

test_processes_with_only_streams() {
    export PLAIT_INTERFACE=lo PLAIT_COUNTERS=job.json
    expect 0 "$observed" stream
    rm job.pid*.json
    expect 0 "$observed" stream
    join
    contains err "other runs, which are left out" "go by their wall clocks"
    same "$(count process_name) $(count send '.ph == "b"') $(count recv '.ph == "b"')" "2 1 1"
    same "$(counted bytes_received)" 1048576
}

test_bad_paths() {
    touch file
    PLAIT_TRACE='file' expect 1 "$observed" late 9
    contains err 'Cannot write a trace in the folder "file" (PLAIT_TRACE): Not a directory'
    expect 1 "$plait" run -n 2 sh -c '[ "$PLAIT_RANK" = 1 ] && PLAIT_TRACE=no/folder; exec "$0" late 9' "$observed"
    contains err 'rank 1 on' '"no/folder" (PLAIT_TRACE): No such file'

    expect 1 "$plait" trace folder
    contains err "holds no trace"
    expect 1 "$plait" trace absent
    contains err "No such file"
    refused "FOLDER is missing" "$plait" trace

    expect 0 "$observed" late 9
    expect 1 "$plait" trace -o /dev/full folder
    contains err "No space left"
    echo '[{"name":"plait_process","args":{"format":2}}]' >folder/plait-0-0.json
    expect 1 "$plait" trace folder
    contains err "is not a Plait trace of format 1"
}

run_tests
