#!/bin/bash
# Environments that the real launchers do not make on one host: half set, nested, or of several nodes.
# shellcheck source=tests/launchers/common.sh
source "$(dirname "$0")/common.sh"

# refuses TEXT VARIABLE...
refuses() {
    expect 1 env "${@:2}" "$rank_without_pmix" job
    contains err "$1"
}

is_alone() {
    expect 0 env "$@" "$rank" job
    same "$(cat out)" "rank 0 of 1 has 1"
}

# root_of VARIABLE...: where rank 0 would have the ranks meet.
root_of() {
    expect 1 env "$@" PLAIT_TIMEOUT=0.001 "$rank_without_pmix" job
    sed -n 's/.*The ranks meet at \(.*\)\.$/\1/p' err
}

# run_pair RANK_VARIABLE VARIABLE...
run_pair() {
    env "${@:2}" "$1=1" "$rank" job >out1 2>err1 &
    expect 0 env "${@:2}" "$1=0" "$rank" job
    wait $! || fail "rank 1 failed: $(cat err1)"
    same "$(cat out out1)" "$(printf 'rank %d of 2 has 3\n' 0 1)"
}

step=(SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 "SLURM_JOB_ID=$RANDOM" SLURM_STEP_ID=0)

test_no_launcher_is_one_rank() {
    is_alone
    is_alone RANK= "WORLD_SIZE= " MASTER_ADDR=127.0.0.1
    is_alone SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_JOB_ID=5
    is_alone RANK=0 WORLD_SIZE=1 "${step[@]}"
    is_alone PLAIT_RANK=0 PLAIT_SIZE=1 RANK=3 WORLD_SIZE=4
}

test_half_an_environment_names_what_is_missing() {
    refuses "WORLD_SIZE is not set" RANK=0
    refuses "failed: RANK is not set" WORLD_SIZE=2
    refuses "MASTER_ADDR is not set" RANK=0 WORLD_SIZE=2 MASTER_PORT=1
    refuses "MASTER_PORT is not set" RANK=0 WORLD_SIZE=2 MASTER_ADDR=127.0.0.1
    refuses "MASTER_PORT is not set" RANK=0 WORLD_SIZE=2 MASTER_ADDR=127.0.0.1 TORCHELASTIC_USE_AGENT_STORE=True
    refuses "OMPI_COMM_WORLD_SIZE is not set" OMPI_COMM_WORLD_RANK=0
    refuses "PLAIT_ROOT is not set, and mpirun" OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2
    refuses "PLAIT_ROOT is not set, and MPICH" PMI_RANK=0 PMI_SIZE=2 MPI_LOCALNRANKS=2 "${step[@]}"
    refuses "SLURM_PROCID is not set" SLURM_STEP_NUM_TASKS=2
    refuses "SLURM_STEP_NODELIST is not set" "${step[@]}"
    refuses "SLURM_STEP_ID is not set" "${step[@]}" SLURM_STEP_NODELIST=localhost SLURM_STEP_ID=
    refuses "PMIX_RANK is set, but the job's size is not known" PMIX_RANK=0
    refuses "PLAIT_SIZE is not set" PLAIT_RANK=0 RANK=0 WORLD_SIZE=1
}

test_bad_values_are_named() {
    refuses 'RANK cannot be "2". Allowed: a whole number from 0 to 1' RANK=2 WORLD_SIZE=2
    refuses 'WORLD_SIZE cannot be "two"' RANK=0 WORLD_SIZE=two
    refuses 'MASTER_ADDR is "a b"' RANK=0 WORLD_SIZE=2 "MASTER_ADDR=a b" MASTER_PORT=1 TORCHELASTIC_USE_AGENT_STORE=True
    refuses "which is no list of hosts" "${step[@]}" "SLURM_STEP_NODELIST=node[1-"
    refuses "srun put it on another" "${step[@]}" SLURM_STEP_NODELIST=localhost SLURM_NODEID=1
    refuses "cannot use torchrun's store at 127.0.0.1:" RANK=1 WORLD_SIZE=2 MASTER_ADDR=127.0.0.1 \
        "MASTER_PORT=$(free_ports 1)" TORCHELASTIC_USE_AGENT_STORE=true
}

test_the_root_is_on_the_first_node() {
    local list
    for list in "127.0.0.1" " 127.0.0.1,b" "127.0.0.[1-4,9],b" "127.[0,2].0.[1-2]" "127.0.0.[1$(printf ',%d' {2..200})]"; do
        same "$(root_of "${step[@]}" "SLURM_STEP_NODELIST=$list" | cut -d: -f1)" 127.0.0.1
    done
    same "$(root_of RANK=0 WORLD_SIZE=2 MASTER_ADDR=::1 "MASTER_PORT=$RANDOM" | cut -d] -f1)" "[::1"
}

test_neighbouring_jobs_and_steps_get_different_ports() {
    local first=$RANDOM job number
    for job in $first $((first + 1)); do
        for number in 0 1 2; do
            root_of "${step[@]}" SLURM_STEP_NODELIST=localhost "SLURM_JOB_ID=$job" "SLURM_STEP_ID=$number"
        done
    done >roots
    same "$(sort -u roots | grep -c '^localhost:2[0-6]...$')" 6
}

test_ranks_started_by_hand_meet() {
    run_pair RANK $'WORLD_SIZE= 2\r' "MASTER_ADDR=127.0.0.1 " "MASTER_PORT=$RANDOM"
    run_pair SLURM_PROCID "${step[@]}" "SLURM_STEP_NODELIST=127.0.0.[1-2]" WORLD_SIZE=16
    run_pair PMI_RANK PMI_SIZE=2 MPI_LOCALNRANKS=1 "PLAIT_ROOT=127.0.0.1:$(free_ports 1)"
}

test_the_derived_token_keeps_another_job_out() {
    local shared=("${step[@]}" SLURM_STEP_NODELIST=localhost "PLAIT_PORT=$(free_ports 1)") root
    env "${shared[@]}" "$rank" job >out0 2>err0 &
    root=$!
    refuses "PLAIT_TOKEN differs" "${shared[@]}" SLURM_PROCID=1 SLURM_STEP_ID=1
    expect 0 env "${shared[@]}" SLURM_PROCID=1 "$rank" job
    wait $root || fail "rank 0 failed: $(cat err0)"
}

run_tests
