# shellcheck shell=bash disable=SC2034
# What the tests of launchers share. Their arguments are the two builds of rank.c, and for a real launcher
# localhost.c, the command and observed.c.
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source=tests/tools/common.sh
source "$here/../tools/common.sh"
# shellcheck source=tests/tools/observing.sh
source "$here/../tools/observing.sh"

# The tests may themselves run under a launcher.
unset RANK WORLD_SIZE LOCAL_WORLD_SIZE "${!MASTER_@}" "${!TORCHELASTIC_@}" "${!OMPI_@}" "${!PMI@}" "${!SLURM_@}"
export PLAIT_LOG=info PLAIT_TIMEOUT=60 HWLOC_PLUGINS_PATH=/dev/null

rank=$(realpath "$1")
rank_without_pmix=$(realpath "$2")
(($# < 5)) || observers=("$(realpath "$4")" "$(realpath "$5")")

# formed_jobs SIZE JOBS ROUTE [SOME]: every rank of that many jobs printed the right sum, and all of the jobs,
# or that many, met by ROUTE.
formed_jobs() {
    local size=$1 number job
    same "$(grep '^rank ' out | sort)" "$(for ((number = 0; number < size; number++)); do
        for ((job = 0; job < $2; job++)); do
            echo "rank $number of $size has $((size * (size + 1) / 2))"
        done
    done)"
    same "$(grep -cF "The ranks meet $3" err)" $((size * ${4:-$2}))
}

# can_be_asked LAUNCHER...: `plait status` finds a job of three ranks, and the one that is late.
can_be_asked() {
    local plait=${observers[0]}
    start "$@" "${observers[1]}" late 1
    eventually reports '.held_up_by == [1] and .size == 3'
    finish 0
}

# can_be_checked LAUNCHER...: the processes that `plait check` starts for its pairs must not heed the launcher.
can_be_checked() {
    expect 0 "$@" "${observers[0]}" check -D 0.02 -J report.json
    json_holds report.json '.ok and (.ranks | length) == 3 and ([.matrices[].bytes_per_second[][] | numbers] | length) == 6'
}

# free_ports COUNT
free_ports() {
    python3 -c 'import socket, sys
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(int(sys.argv[1]))]
print(*(listener.getsockname()[1] for listener in held))' "$1"
}
