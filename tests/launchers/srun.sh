#!/bin/bash
# Jobs under Debian's Slurm, on a cluster of one node that lives on loopback for as long as this script.
# shellcheck disable=SC2016 # The ranks expand their own variables.
# shellcheck source=tests/launchers/common.sh
source "$(dirname "$0")/common.sh"

PATH=$PATH:/usr/sbin
cluster=$scratch/cluster
on_loopback=(env "LD_PRELOAD=$(realpath "$3")")
export SLURM_CONF=$cluster/slurm.conf SLURM_PMIX_DIRECT_CONN=false
daemons=()

stop_cluster() {
    local status=$?
    ((status == 0)) || tail -n 20 "$cluster"/*.log >&2
    kill "${daemons[@]}" || true
    wait
    rm -rf "$scratch"
}

# start_daemon NAME ARGUMENT...
start_daemon() {
    timeout -k 5 600 "${on_loopback[@]}" "$@" >"$cluster/$1.log" 2>&1 &
    daemons+=($!)
}

node_is_idle() {
    [[ $(sinfo --noheader --format %t) == idle ]]
}

start_cluster() {
    local controller_port node_port
    read -r controller_port node_port < <(free_ports 2)
    mkdir -p "$cluster"/{state,spool}
    cat >"$SLURM_CONF" <<END
ClusterName=plait
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$cluster/munge.socket
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
TmpFS=$cluster
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
FirstJobId=$((RANDOM + 1))
NodeName=localhost NodeAddr=127.0.0.1 CPUs=64
PartitionName=all Nodes=ALL Default=YES
END

    trap stop_cluster EXIT
    mungekey --create --keyfile "$cluster/munge.key"
    start_daemon munged --foreground --force --key-file "$cluster/munge.key" --socket "$cluster/munge.socket" \
        --pid-file "$cluster/munge.pid" --seed-file "$cluster/munge.seed"
    within 120 test -S "$cluster/munge.socket"
    start_daemon slurmctld -D -c
    within 120 grep -q "Running as primary" "$cluster/slurmctld.log"
    start_daemon slurmd -D
    within 120 node_is_idle
}

test_a_plain_step_derives_a_port() {
    expect 0 "${on_loopback[@]}" srun -n 3 "$rank" job job
    formed_jobs 3 2 "at localhost:"
}

test_a_step_with_pmix_uses_it() {
    expect 0 "${on_loopback[@]}" srun --mpi=pmix -n 3 sh -c 'for _ in 1 2 3; do "$0" job job || exit; done' "$rank"
    formed_jobs 3 6 "through PMIx" 2
}

test_a_step_with_pmi2_is_still_slurms() {
    local port
    port=$(free_ports 1)
    expect 0 "${on_loopback[@]}" PLAIT_PORT="$port" srun --mpi=pmi2 -n 2 "$rank" job
    formed_jobs 2 1 "at localhost:$port."
}

test_an_allocation_is_one_rank_and_its_steps_are_separate_jobs() {
    expect 0 "${on_loopback[@]}" salloc -n 4 sh -c '"$0" job >alone
        srun --overlap -n 2 "$0" job & srun --overlap -n 2 "$0" job && wait $!' "$rank"
    same "$(cat alone)" "rank 0 of 1 has 1"
    formed_jobs 2 2 "at localhost:"
    same "$(grep -o 'meet at localhost:[0-9]*' err | sort -u | wc -l)" 2
}

test_the_job_can_be_asked() {
    can_be_asked "${on_loopback[@]}" srun -n 3
}

test_the_fabric_can_be_checked() {
    can_be_checked "${on_loopback[@]}" srun -n 3
}

start_cluster

run_tests
