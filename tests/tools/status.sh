#!/usr/bin/env bash
# Usage: status.sh PLAIT OBSERVED
# shellcheck disable=SC2016 # The ranks expand their own variables.
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/tools/common.sh
source "$here/common.sh"
# shellcheck source=tests/tools/observing.sh
source "$here/observing.sh"
plait=$(realpath "$1")
observed=$(realpath "$2")
promtool=$("$here/../../scripts/support/promtool")

# blames VERDICT RANKS STATES
blames() {
    reports ".verdict == \"$1\" and .held_up_by == $2 and ([.ranks[].state[:1]] | add) == \"$3\""
}

# says TEXT...: the report has each, however its lines are broken.
says() {
    expect 0 "$plait" status "$job"
    fits_terminal
    tr -s ' \n' ' ' <out >joined
    contains joined "$@"
}

# start_at_root SIZE ARGUMENTS...: starts a job whose PLAIT_ROOT and PLAIT_TOKEN land in `root` and `token`.
start_at_root() {
    start "$plait" run -n "$1" --keep-going sh -c 'echo "$PLAIT_ROOT $PLAIT_TOKEN" >"secrets-$PLAIT_RANK"; exec "$@"' - \
        "$observed" "${@:2}"
    read -r root token <secrets-0
}

test_a_rank_that_computes_is_blamed_at_the_end_of_a_ring() {
    for transport in shm tcp; do
        rm -f go
        PLAIT_TRANSPORT=$transport PLAIT_ALGO=ring start "$plait" run -n 5 "$observed" late 3
        eventually blames held_up '[3]' wwwcw
        eventually reports '[.ranks[].groups[].calls[] | select(.name == "allreduce" and .seconds >= 0.5 and
            (.waits_for | length) > 0)] | length == 4'
        json_holds out '.command == "plait status" and .format == 1 and .size == 5'
        says "world: allreduce(count 262144, int32, sum)" "The job is held up by rank 3: Rank 3 on"
        finish
    done
    expect 1 "$plait" status "$job"
    contains err "has no job $job"
}

test_a_large_job_takes_several_answers_to_list() {
    PLAIT_TRANSPORT=tcp start "$plait" run -n 18 "$observed" late 17
    eventually blames held_up '[17]' wwwwwwwwwwwwwwwwwc
    finish
}

test_a_frozen_rank_0() {
    start_at_root 3 freeze 0
    eventually blames held_up '[0]' sww
    PLAIT_TOKEN=$token expect 0 "$plait" status -T 1 "$root"
    contains out "held up by rank 0" "does not answer"
    kill -CONT "$(pid_of 0)"
    finish
}

test_a_dead_rank_0() {
    start_at_root 3 die 0
    eventually blames failed '[0]' ecc
    says "world is broken: Lost rank 0" "broken by the loss of rank 0"
    PLAIT_TOKEN=$token PLAIT_ROOT=$root expect 0 "$plait" status --prometheus
    grep -q '^plait_up{.*rank="0".*} 0$' out || fail "rank 0 is up"
    finish 137
}

test_a_deadlock() {
    start "$plait" run -n 3 "$observed" deadlock 7
    eventually blames deadlock '[0, 1]' www
    says "recv(count 1, int32, from rank 1, tag 7)" "ranks 0, 1, which wait for each other"
    kill "$launcher"
    finish 143
}

test_a_chain_through_two_groups() {
    start "$plait" run -n 3 "$observed" chain 5
    eventually reports '[.ranks[].groups[].calls[] | select(.seconds >= 0.5) | .waits_for] == [[1], [2], [0]]'
    blames held_up '[2]' wwc || fail "the wrong rank"
    json_holds out 'all(.ranks[]; .groups | map(.id) | length == 9 and . == unique)'
    finish
}

test_tokens_and_addresses() {
    local address
    start_at_root 2 late 1
    eventually blames held_up '[1]' wc
    address=$(jq -r '.ranks[1].address' out)

    for where in "$root" "$address" "$root, $address"; do
        PLAIT_TOKEN=" $token " expect 0 "$plait" status "$where"
        contains out "held up by rank 1"
    done
    PLAIT_TOKEN=$("$plait" status --token "$job") expect 0 "$plait" status "$address"
    refused "set PLAIT_TOKEN" "$plait" status "$address"

    for where in "$root" "$address" "$job"; do
        PLAIT_TOKEN=${token}x expect 1 "$plait" status -T 0.2 "$where"
        contains err "The token is wrong"
        same "$(cat out)" ""
    done
    expect 0 python3 "$here/stranger.py" "$address" "$token"

    expect 0 "$plait" status --list "${job^^}"
    same "$(grep -c "^$job  *2 " out)" 2
    expect 0 "$plait" status --list --json "$job"
    json_holds out '.ranks | length == 2 and all(has("token") | not)'
    finish
    PLAIT_TOKEN=$token expect 1 "$plait" status "$root"
}

# As torchrun without its store. Nobody gave this job a token, and an empty one must not open it.
test_a_job_without_a_token_of_its_own() {
    local port
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    export MASTER_ADDR=localhost MASTER_PORT=1 WORLD_SIZE=2 LOCAL_WORLD_SIZE=2
    PLAIT_PORT=$port start sh -c 'RANK=0 "$0" late 1 & RANK=1 "$0" late 1 && wait $!' "$observed"
    eventually blames held_up '[1]' wc
    expect 0 python3 "$here/stranger.py" "127.0.0.1:$port" "$("$plait" status --token "$job")"
    finish
}

test_counters_from_outside_and_by_the_setting() {
    local names
    PLAIT_HOST=$'a"b\\c\nd' PLAIT_TRANSPORT=tcp PLAIT_COUNTERS=job.prom start "$plait" run -n 2 "$observed" late 1
    eventually blames held_up '[1]' wc
    json_holds out '.ranks[0] | .host == "a\"b\\c?d" and .counters.connects == 1'
    names=$(jq '.ranks[0].counters | length' out)

    expect 0 "$plait" status --prometheus "$job"
    "$promtool" check metrics <out
    contains out "plait_connects_total{plait_job=\"$job\",rank=\"1\",host=\"a\\\"b\\\\c?d\"} 1" "# TYPE plait_qps gauge"
    same "$(grep -vc '^#' out)" $((2 * (names + 3)))
    ! sed 's/_total//' out | "$promtool" check metrics 2>err || fail "promtool passes anything"

    eventually test -e job.0.prom
    finish
    for rank in 0 1; do
        "$promtool" check metrics <job.$rank.prom
        grep -q "^plait_bytes_sent_total{.*rank=\"$rank\".*} 1048576$" job.$rank.prom || fail "no last reading"
    done
    same "$(find . -name '.plait*')" ""
}

test_counters_from_the_program() {
    PLAIT_TRANSPORT=tcp PLAIT_COUNTERS=$PWD/job.JSON expect 0 "$plait" run -n 2 "$observed" traffic 1
    "$promtool" check metrics <own-1.prom
    json_holds own-1.json '.format == 1 and .rank == 1 and .counters.bytes_sent == 1048584'
    json_holds job.1.json '.rank == 1 and .counters.bytes_sent == 1048584'
}

test_bad_input() {
    PLAIT_COUNTERS=job.txt expect 1 "$observed" late 9
    contains err 'ends in .prom or .json'
    PLAIT_COUNTERS=absent/job.prom expect 1 "$observed" late 9
    contains err 'Cannot write job.0.prom for PLAIT_COUNTERS=absent/job.prom: No such file'
    PLAIT_TOKEN=word refused "is no address" "$plait" status localhost:port
    refused "cannot be combined" "$plait" status --json --prometheus
    refused "one word too many" "$plait" status a b
    refused "above 0" "$plait" status -T 0
}

run_tests
