#!/usr/bin/env bash
# Usage: bench.sh PLAIT FAULTY_PLAIT TRANSPORT
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")
faulty=$(realpath "$2")
export PLAIT_TRANSPORT=$3 PLAIT_TIMEOUT=100

# bench STATUS RANKS ARGUMENTS...
bench() {
    expect "$1" "$plait" run -n "$2" "$plait" bench "${@:3}"
}

# columns LIST: those fields of every result, on one line.
columns() {
    grep -v '^#' out | sed -E 's/^ +//; s/ +/ /g' | cut -d ' ' -f "$1" | xargs
}

# formulas_hold FILE FACTOR
formulas_hold() {
    json_holds "$1" "def near(\$other): (. - \$other | fabs) <= 1e-6 * \$other;
        .avg_busbw as \$mean | [.results[] | {size} + (.out_of_place, .in_place | values)] |
        length > 0 and (map(.busbw) | add / length | near(\$mean)) and
        all(. as \$row | .time_us > 0 and (.algbw | near(\$row.size / \$row.time_us / 1000)) and
            (.busbw | near(\$row.algbw * $2)))"
}

test_the_table_has_the_columns_of_nccl_tests() {
    bench 0 4 allreduce -b 8 -e 1M -f 16 -n 3 -t 1 -g 1
    same "$(columns 1,2)" "8 2 128 32 2048 512 32768 8192 524288 131072"
    same "$(awk '!/^#/ { print NF, $3, $4, $5, $9, $13 }' out | sort -u)" "14 float sum -1 0 0"
    same "$(grep -m 1 redop out | xargs)" \
        "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong algorithm"
    same "$(grep -m 1 -v '^#' out | cut -c 1-52)" "           8             2     float     sum      -1"
    same "$(grep -c '^# Out of bounds values : 0 OK$' out)" 1
    same "$(grep -cE '^# Avg bus bandwidth    : [0-9.e+-]+$' out)" 1
}

test_json_follows_the_formulas_and_agrees_with_the_table() {
    local file='a "b" %s.json'
    bench 0 3 allreduce -b 64K -e 256K -f 2 -n 2 -J "$file"
    formulas_hold "$file" '4 / 3'
    json_holds "$file" '.command == "plait bench allreduce" and .format == 1'
    json_holds "$file" '.ok and .ranks == 3 and .collective == "allreduce" and .wrong == 0'

    jq '.results[] | (.out_of_place, .in_place) | .time_us, .algbw, .busbw' "$file" >exact
    columns 6-8,10-12 | tr ' ' '\n' | paste exact - >both
    same "$(awk '{ limit = 0.0051 + $1 / 1000 } NF != 2 || $1 - $2 > limit || $2 - $1 > limit' both)" ""
}

test_json_can_be_all_of_stdout() {
    bench 0 3 broadcast --minbytes 1K --maxbytes=3k --stepbytes 1K --iters 2 --output_file -
    formulas_hold out 1
    json_holds out '[.results[] | .size, .redop, .root] == [1024, "none", 0, 2048, "none", 0, 3072, "none", 0]'
}

test_every_type_and_operator_is_exact() {
    bench 0 3 allreduce -b 1001 -e 101K -f 100 -d all -o all -n 1 -w 0 -J -
    json_holds out '.ok and (.results | length == 2 * (6 * 8 + 4 * 6))'
}

test_an_alltoall_counts_one_part_and_rounds_it_to_16_bytes() {
    bench 0 3 alltoall -b 10 -e 1M -f 100 -n 2 -J report
    same "$(columns 1,2)" "0 0 960 80 99984 8332"
    same "$(awk '!/^#/ { print NF, $3, $4, $5, $9, $13 }' out | sort -u)" "14 float none -1 0 0"
    formulas_hold report '2 / 3'
}

test_an_alltoall_of_every_type_is_exact() {
    bench 0 5 alltoall -b 1000 -e 1M -f 1000 -d all -n 1 -w 0 -J -
    json_holds out '.ok and .collective == "alltoall" and (.results | length == 2 * 10)'
}

test_a_part_from_the_wrong_rank_is_caught() {
    expect 1 "$plait" run -n 3 "$faulty" bench alltoall -b 48 -e 48 -n 1 -z 2
    same "$(columns 2,9,13)" "4 4 4"
}

# Every second one blocks.
test_every_collective_is_exact_at_every_root() {
    local name factor blocking=0

    for name in "${collectives[@]}"; do
        case $name in
        allreduce*) factor='4 / 3' ;;
        broadcast | reduce) factor=1 ;;
        *) factor='2 / 3' ;;
        esac
        blocking=$((2 - blocking))
        bench 0 3 "$name" -b 50 -e 200K -f 60 -r all -d half -o mulsum -n 1 -w 0 -z "$blocking" -J -
        formulas_hold out "$factor"
        json_holds out ".ok and .collective == \"$name\" and all(.results[]; .out_of_place.algorithm != \"auto\")"
    done
}

test_the_last_column_names_the_algorithm() {
    local algorithm

    for algorithm in ring doubling; do
        PLAIT_ALGO=$algorithm bench 0 3 allreduce -b 4K -e 4K -n 1 -z 1 -J report
        same "$(columns 14)" "$algorithm"
        json_holds report ".results[0].in_place.algorithm == \"$algorithm\""
    done
}

test_an_uneven_alltoall_has_no_form_in_place() {
    bench 0 2 alltoallv -b 1K -e 1K -n 1 -J report
    same "$(columns 9-13)" "0 N/A N/A N/A N/A"
    json_holds report '.results[0] | has("in_place") and .in_place == null'
}

# The parts have 4, 12 and 20 elements.
test_a_wrong_uneven_part_is_caught() {
    expect 1 "$plait" run -n 3 "$faulty" bench gatherv -b 144 -e 144 -r 1 -n 1 -z 2
    same "$(columns 2,9,13)" "12 20 20"
}

test_a_scale_that_is_ignored_is_caught() {
    expect 1 "$plait" run -n 2 "$faulty" bench reduce_scatter -b 64 -e 64 -o mulsum -n 1
    same "$(columns 9,13)" "16 16"
}

test_every_root() {
    bench 0 3 broadcast -b 100K -e 100K -r all -d bf16 -n 2 -c 2
    same "$(columns 2,3,5,9,13)" "51200 bfloat16 0 0 0 51200 bfloat16 1 0 0 51200 bfloat16 2 0 0"
    bench 0 3 broadcast -b 8 -e 8 -r 2
    same "$(columns 5)" 2
}

test_every_way_to_block_and_to_average() {
    local mode
    for mode in 0 1 2 3; do
        bench 0 2 allreduce -b 4K -e 4K -n 3 -m 2 -N 2 -z "$mode" -a "$mode" -T 90 -J -
        formulas_hold out 1
        json_holds out ".ok and (.results | length == 2) and .options.blocking == $mode"
    done
}

test_a_long_pipeline() {
    bench 0 2 allreduce -b 8 -e 8 -n 2100 -m 2
    same "$(columns 9,13)" "0 0"
}

test_sizes_round_down_to_whole_elements() {
    bench 0 2 allreduce -b 0 -e 9 -f 3 -d float32 -n 1
    same "$(columns 1,2)" "0 0 0 0 0 0 8 2"
    bench 0 2 allreduce -b 0.5K -e 1K -i 8000000000G -n 1
    same "$(columns 1)" 512
}

test_one_rank_needs_no_launcher() {
    expect 0 "$plait" bench allreduce -n 1
    same "$(columns 1,8,9)" "33554432 0.00 0"
}

test_unchecked_results_say_so() {
    bench 0 2 allreduce -b 8 -e 8 -c 0 -J report
    same "$(columns 9,13)" "N/A N/A"
    json_holds report '.results[0].in_place | has("wrong") and .wrong == null'
}

test_a_wrong_element_on_another_rank_is_caught() {
    expect 1 "$plait" run -n 3 "$faulty" bench allreduce -b 40K -e 40K -n 1 -z 2 -J report
    same "$(columns 9,13)" "1 1"
    contains out "# Out of bounds values : 2 FAILED"
    json_holds report '.ok == false and .wrong == 2'
}

test_an_element_that_never_came_is_caught() {
    expect 1 "$plait" run -n 3 "$faulty" bench broadcast -b 40K -e 40K -n 1 -c 2
    same "$(columns 9,13)" "4 4"
}

test_too_little_bandwidth_fails() {
    NCCL_TESTS_MIN_BW=1000000 bench 1 2 allreduce -b 8 -e 8
    grep -qE '^# Avg bus bandwidth .* FAILED$' out || fail "the footer does not say FAILED"
    NCCL_TESTS_MIN_BW=1e-12 bench 0 2 allreduce -b 8 -e 8
}

test_a_size_too_large_fails_on_every_rank() {
    bench 1 3 allreduce -b 8 -e 1000000G -f 2
    same "$(grep -c 'lacks the memory. Lower -e' err)" 3
}

test_one_rank_without_memory_fails_every_rank() {
    # shellcheck disable=SC2016
    expect 1 "$plait" run -n 2 sh -c '"$0" bench allreduce -b 8 -e "$((8 + PLAIT_RANK * 1000000000))K"' "$plait"
    same "$(grep -c 'rank 1 lacks the memory' err)" 2
}

test_a_report_that_cannot_be_written_fails() {
    bench 1 2 allreduce -b 8 -e 8 -J missing/report
    contains err 'Cannot write "missing/report"'
    same "$(cat out)" ""

    bench 1 2 allreduce -b 8 -e 8 -J /dev/full
    contains err "No space left"
}

test_a_root_that_is_no_rank_is_refused() {
    refused "Allowed: a rank from 0 to 1, or all" "$plait" run -n 2 "$plait" bench broadcast -r 2
}

run_tests
