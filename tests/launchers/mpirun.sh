#!/bin/bash
# Jobs under Debian's Open MPI.
# shellcheck disable=SC2016 # The ranks expand their own variables.
# shellcheck source=tests/launchers/common.sh
source "$(dirname "$0")/common.sh"

mpirun=(/usr/bin/mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca btl "self,vader" --mca pml ob1
    --mca oob_tcp_if_include lo)

test_the_first_program_of_a_script_meets_through_pmix_and_the_rest_without() {
    expect 0 "${mpirun[@]}" -n 3 sh -c 'for _ in 1 2 3 4 5 6; do "$0" job job || exit; done' "$rank"
    formed_jobs 3 12 "through PMIx" 2
}

test_mpi_works_before_and_after_plait() {
    expect 0 "${mpirun[@]}" -n 3 "$rank" job mpi-init job mpi-finalize job
    formed_jobs 3 3 "through PMIx"
    expect 0 "${mpirun[@]}" -n 3 "$rank" mpi-init job mpi-finalize
    formed_jobs 3 1 "through PMIx"
}

test_pmix_alone_tells_the_rank_and_size() {
    expect 0 "${mpirun[@]}" -n 3 env -u OMPI_COMM_WORLD_RANK -u OMPI_COMM_WORLD_SIZE PLAIT_INTERFACE=lo "$rank" job
    same "$(sort out)" "$(printf 'rank %d of 3 has 6\n' 0 1 2)"
}

test_a_build_without_pmix_derives_a_port() {
    expect 0 "${mpirun[@]}" -n 3 "$rank_without_pmix" job job
    formed_jobs 3 2 "at localhost:"
}

test_a_libpmix_that_does_not_load_is_done_without() {
    touch libpmix.so.2
    expect 0 "${mpirun[@]}" -n 3 env LD_LIBRARY_PATH="$PWD" "$rank" job
    formed_jobs 3 1 "at localhost:"
    contains err "PMIx cannot be loaded"
}

test_the_others_hear_of_a_bad_setting() {
    expect 0 "${mpirun[@]}" -n 3 sh -c '[ "$PMIX_RANK" = 1 ] && export PLAIT_ALGO=best; ! "$0" job' "$rank"
    same "$(grep -c 'because rank 1 on .* failed: PLAIT_ALGO cannot be' err)" 2
}

test_a_rank_that_never_comes_is_a_timeout() {
    mkfifo finished
    expect 0 "${mpirun[@]}" --mca orte_allowed_exit_without_sync 1 -n 2 sh -c 'if [ "$PMIX_RANK" = 1 ]; then cat finished; else
        PLAIT_TIMEOUT=0.2 "$0" job; echo $? >finished; fi' "$rank"
    same "$(cat out)" 1
    contains err "PLAIT_TIMEOUT (0.2 s) passed while rank 0 waited in PMIx"
}

test_the_job_can_be_asked() {
    can_be_asked "${mpirun[@]}" -n 3
}

test_the_fabric_can_be_checked() {
    can_be_checked "${mpirun[@]}" -n 3
}

run_tests
