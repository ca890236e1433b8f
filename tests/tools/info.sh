#!/usr/bin/env bash
# Usage: info.sh PLAIT
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")

test_text_fits_a_terminal() {
    PLAIT_TIMEOUT=12 expect 0 "$plait" info
    contains out "RDMA ports" "within a host" "between hosts" "reduction kernels" "Allowed: " "NUMA nodes" "QP budget" "Problems"
    grep -qE '^  PLAIT_TIMEOUT +12 \(from the environment\)$' out || fail "PLAIT_TIMEOUT is not shown"
    fits_terminal
}

test_json_follows_the_transport() {
    local transport
    for transport in shm tcp; do
        PLAIT_TRANSPORT=$transport expect 0 "$plait" info --json
        json_holds out '.format == 1 and (.port | type == "object")'
        json_holds out ".setting.PLAIT_TRANSPORT | .value == \"$transport\" and .source == \"environment\""
        jq -r '.choice["within a host"].choice' out >"$transport"
    done
    [[ $(cat shm) != "$(cat tcp)" ]] || fail "the choice ignores PLAIT_TRANSPORT"
}

test_text_stays_text() {
    PLAIT_HOST=$'a"b\\c %s é\e[2J' expect 0 "$plait" info --json
    same "$(jq -r .setting.PLAIT_HOST.value out)" $'a"b\\c %s é\e[2J'

    PLAIT_HOST=$'a\xffb' expect 0 "$plait" info --json
    json_holds out '.setting.PLAIT_HOST.value == "a?b"'

    PLAIT_HOST=$'%s\e[2J' expect 0 "$plait" info
    contains out '%s?[2J'
}

test_the_token_is_hidden() {
    PLAIT_TOKEN=swordfish expect 0 "$plait" info --json
    same "$(grep -c swordfish out)" 0
}

fixes_are() {
    same "$(jq -r '.problem[] | "\(.severity): \(.fix)"' out | sort)" "$(printf '%s\n' "$@")"
}

test_every_bad_setting_is_named_and_the_rest_is_shown() {
    export PLAIT_TRANSPORT=tcp PLAIT_TIMEOUT=7
    PLAIT_LOG=loud PLAIT_PATHS=0 PLAIT_DEVICES='mlx*' expect 2 "$plait" info --json
    contains err 'PLAIT_LOG cannot be "loud". Allowed: error' "no wildcards"
    fixes_are "error: unset PLAIT_DEVICES" "error: unset PLAIT_LOG" "error: unset PLAIT_PATHS"
    json_holds out '.setting.PLAIT_TIMEOUT.value == "7"'
}

test_settings_that_would_be_ignored() {
    PLAIT_TRANSPORT=tcp expect 0 env PLAIT_TOKN=swordfish plait_log=debug 'PLAIT_;x=1' NCCL_IB_TC=106 "$plait" info --json
    # shellcheck disable=SC2016
    fixes_are "warning: env -u NAME PROGRAM" 'warning: export PLAIT_TRAFFIC_CLASS="$NCCL_IB_TC"' \
        "warning: unset PLAIT_TOKN" "warning: unset plait_log"
    contains out "Did you mean PLAIT_TOKEN?"
    same "$(grep -c swordfish out)" 0
}

test_limits_and_what_stops_a_start() {
    ulimit -Sn 200 -Sl 32
    PLAIT_TRANSPORT=tcp PLAIT_INTERFACE=no_such expect 0 "$plait" info --json
    fixes_are "error: unset PLAIT_INTERFACE" "warning: ulimit -n hard"
    json_holds out '.limit.descriptors.value == "200" and (.limit["locked memory"].value | IN("32768", "unlimited"))'
}

test_it_writes_no_files() {
    mkdir kept
    PLAIT_TRACE=kept PLAIT_COUNTERS=kept/job.json expect 0 "$plait" info
    same "$(ls kept)" ""
}

test_a_launcher_is_a_source() {
    OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 expect 0 "$plait" info --json
    json_holds out '.setting.PLAIT_RANK | .value == "2" and .source == "launcher"'
    json_holds out '.choice.launcher.reason | contains("OMPI_COMM_WORLD_RANK")'
}

test_markdown_has_every_setting_whatever_the_environment() {
    expect 0 "$plait" info --json
    jq -r '.setting | keys_unsorted[]' out >names

    expect 0 "$plait" info --markdown
    # shellcheck disable=SC2016
    contains out '| Name | Default | Allowed | Scope | Meaning |' '| `PLAIT_TIMEOUT` | `600` | seconds from'
    same "$(tail -n +3 out | cut -d '`' -f 2)" "$(cat names)"
    mv out plain

    PLAIT_TIMEOUT=5 PLAIT_LOG=loud PLAIT_TYPO=1 expect 0 "$plait" info --markdown
    cmp plain out
    same "$(cat err)" ""
}

run_tests
