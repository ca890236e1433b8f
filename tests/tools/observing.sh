# shellcheck shell=bash disable=SC2154
# What the tests that watch a running job share. They set `plait`.

# within SECONDS COMMAND...: it comes to succeed in that time.
within() {
    local limit=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < limit)) || fail "this never held: ${*:2} $(cat log 2>/dev/null)"
        sleep 0.05
    done
}

# torchrun can need this long on a busy machine.
eventually() {
    within 200 "$@"
}

knows_job() {
    job=$(sed -n 's/.* can ask job \([0-9a-f]*\) at .*/\1/p' log | head -n 1)
    [[ $job ]]
}

# start COMMAND...: runs a job in the background, and sets `job` to its id. Other tests' jobs run beside it.
start() {
    : >log
    PLAIT_LOG=info PLAIT_TIMEOUT=250 timeout -k 1 250 "$@" >>log 2>&1 &
    launcher=$!
    trap 'touch go; kill "$launcher" 2>/dev/null || true' EXIT
    eventually knows_job
}

# finish [STATUS]
finish() {
    local status=0
    touch go
    wait "$launcher" || status=$?
    trap - EXIT
    [[ $status == "${1:-0}" ]] || fail "the job exited with $status: $(cat log)"
}

# reports FILTER: it holds of the job's status, which is left in `out`.
reports() {
    "$plait" status --json "$job" >out 2>err && [[ $(jq "$1" out) == true ]]
}

pid_of() {
    "$plait" status --list --json "$job" | jq ".ranks[] | select(.rank == $1).pid"
}
