#!/bin/bash
# Jobs of a C program under torchrun.
# shellcheck disable=SC2016 # The ranks expand their own variables.
# shellcheck source=tests/launchers/common.sh
source "$(dirname "$0")/common.sh"

torchrun=("$("$here/../../scripts/support/torch-environment")/bin/torchrun" --no-python --local-addr 127.0.0.1)

# In the first attempt rank 0 is killed while it waits, and leaves its address in the store.
test_jobs_meet_through_the_store_even_after_a_restart() {
    expect 0 "${torchrun[@]}" --standalone --nproc-per-node 3 --max-restarts 1 sh -c '
        [ "$TORCHELASTIC_RESTART_COUNT" = 0 ] || exec "$0" job job
        [ "$RANK" != 0 ] || exec timeout -s KILL 0.5 "$0" job 2>/dev/null' "$rank"
    formed_jobs 3 2 "through its store"
}

test_two_agents_make_one_job() {
    local options=(--nnodes 2 --nproc-per-node 2 --master-addr 127.0.0.1 --master-port "$(free_ports 1)")
    export PLAIT_INTERFACE=lo
    PLAIT_HOST=second timeout -k 5 200 "${torchrun[@]}" "${options[@]}" --node-rank 1 "$rank" job >out1 2>err1 &
    expect 0 "${torchrun[@]}" "${options[@]}" --node-rank 0 "$rank" job
    wait $! || fail "the second agent failed: $(cat err1)"
    cat out1 >>out
    cat err1 >>err
    formed_jobs 4 1 "through its store"
}

test_an_agent_that_shares_no_store_leaves_a_derived_port() {
    TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1 expect 0 "${torchrun[@]}" --standalone --nproc-per-node 2 "$rank" job
    formed_jobs 2 1 "at localhost:"
}

test_the_job_can_be_asked() {
    can_be_asked "${torchrun[@]}" --standalone --nproc-per-node 3
}

test_the_fabric_can_be_checked() {
    can_be_checked "${torchrun[@]}" --standalone --nproc-per-node 3
}

run_tests
