#!/usr/bin/env bash
# Usage: scripts/guest check.sh PLAIT HOSTS TRIAL...
#
# plait info, and plait check on hosts with two rails of 60 Mb/s, each time with one fault. Most trials use the first rail alone.
fabric=$(dirname "$(realpath "$0")")
# shellcheck source=tests/tools/common.sh
source "$fabric/../tools/common.sh"
plait=$(realpath "$1")
hosts=$2
shift 2
export PLAIT_INTERFACE=lo
rails=1 ranks=$hosts flags=()

# check STATUS
check() {
    local start=$SECONDS

    # shellcheck disable=SC2016
    expect "$1" "$plait" run -n "$ranks" "$fabric/on-host" \
        sh -c '[ "$0" = 2 ] || PLAIT_DEVICES=${PLAIT_DEVICES%%,*}; exec "$@"' "$rails" \
        "$plait" check -J report "${flags[@]}"
    seconds=$((SECONDS - start))
    sed -n '/^Over/,$p' out
    echo "The check took $seconds s."
}

# blames KIND RANK DEVICE [TEXT]: that and nothing else.
blames() {
    check 1
    json_holds report "[.faults[] | [.kind, .suspects]] ==
        [[\"$1\", [{rank: $2, host: \"host$2\", device: \"$3\"}]]] and (.faults[0].text | contains(\"${4:-}\"))"
}

# impair LINKS NETEM_OPTIONS...: until the trial ends.
impair() {
    "$fabric/shape" "$@"
    # shellcheck disable=SC2064
    trap "\"\$fabric/shape\" $1 rate 60mbit" EXIT
}

trial_healthy() {
    check 0
    json_holds report "[.matrices[].bytes_per_second[][] | numbers] | length == $rails * $hosts * ($hosts - 1)"
    json_holds report '[.matrices[].bytes_per_second[][] | numbers] | max <= 60e6 / 8'
}

trial_rails() {
    rails=2 trial_healthy
}

trial_slow() {
    impair host2,port2 rate 6mbit
    blames slow 2 rxe_host2_0:1 "to and from"
}

trial_loss() {
    impair port1 rate 60mbit loss 1%
    blames loss 1 rxe_host1_0:1
}

trial_one-way() {
    impair host2 loss 100%
    blames cut 2 rxe_host2_0:1 "only from"
}

trial_mtu() {
    ip -netns router link set port0 mtu 1500
    trap 'ip -netns router link set port0 mtu 9000; ip route flush cache' EXIT
    blames mtu 0 rxe_host0_0:1
}

trial_dead-rail() {
    impair host1r1,port1r1 loss 100%
    rails=2 blames cut 1 rxe_host1_1:1 "to and from"
}

# It leaves the rail down.
trial_port-down() {
    ip link set host2r1 down
    rails=2 blames rails 2 rxe_host2_1:1 "down"
}

# Runs the fixes that plait info gives for a port that is down and has a small MTU.
trial_info() {
    local problem
    export PLAIT_DEVICES='=rxe0' PLAIT_MAX_QPS=40

    ip link set plait0 down mtu 1500
    for problem in rxe0:1 'rxe0:1 MTU'; do
        expect 0 "$plait" info --json
        # shellcheck disable=SC2016
        jq -er --arg name "$problem" '.problem[$name].fix | ltrimstr("sudo ")' out >fix || fail "$problem is not found"
        sh -ex fix || fail "the fix failed"
    done
    expect 0 "$plait" info --json
    json_holds out '.problem == {} and .limit["QP budget"].value == "40" and .port["rxe0:1"].interface == "plait0"'

    chmod 600 /dev/infiniband/uverbs*
    trap 'chmod 666 /dev/infiniband/uverbs*' EXIT
    expect 0 setpriv --reuid 65534 "$plait" info
    contains out "Permission denied" "chmod a+rw"
}

# For the test suite, where the CPUs may be too busy to fill a link.
trial_short() {
    flags=(--duration 0.02 --timeout 2 --min-share 0)
    trial_one-way
}

"$fabric/hosts" "$hosts" --rails 2 --rate 60mbit
cd "$scratch"
failed=()
for trial; do
    echo "== $trial"
    ("trial_$trial") || failed+=("$trial")
done
echo "$(($# - ${#failed[@]})) of $# trials passed.${failed[*]:+ Failed: ${failed[*]}}"
((${#failed[@]} == 0))
