# shellcheck shell=bash
# What the tests of the command share. Each script defines test_ functions and ends with run_tests.
set -euo pipefail
export LC_ALL=C
unset "${!PLAIT_@}" NCCL_TESTS_MIN_BW

# shellcheck disable=SC2034 # The tests use it.
collectives=(allreduce{,_many} broadcast reduce {reduce_scatter,allgather,gather,scatter,alltoall}{,v} barrier)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAILED: $*" >&2
    tail -n 40 out err >&2 || true
    exit 1
}

# expect STATUS COMMAND...: runs it, and leaves its stdout and stderr in the files out and err.
expect() {
    local wanted=$1 status=0
    shift
    timeout -k 5 200 "$@" >out 2>err || status=$?
    [[ $status == "$wanted" ]] || fail "$* exited with $status, not $wanted"
}

same() {
    [[ $1 == "$2" ]] || fail "got \"$1\", not \"$2\""
}

# contains FILE TEXT...
contains() {
    local file=$1 text
    shift
    for text; do
        grep -qF -- "$text" "$file" || fail "$file lacks \"$text\""
    done
}

# refused TEXT COMMAND...: it is a usage error that says TEXT.
refused() {
    local text=$1
    shift
    expect 2 "$@"
    contains err "$text"
    same "$(cat out)" ""
}

# json_holds FILE FILTER
json_holds() {
    same "$(jq "$2" "$1")" true
}

fits_terminal() {
    same "$(awk 'length > 80' out)" ""
}

# Each test has a subshell and a folder of its own.
run_tests() {
    local name start
    for name in $(compgen -A function test_); do
        echo "$name"
        start=$SECONDS
        mkdir "$scratch/$name"
        (
            cd "$scratch/$name"
            "$name"
        )
        echo "took $((SECONDS - start)) s"
    done
}
