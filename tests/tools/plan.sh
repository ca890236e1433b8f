#!/usr/bin/env bash
# Usage: plan.sh PLAIT
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
plait=$(realpath "$1")
root=$(realpath "$(dirname "$0")/../..")
example=$root/examples/plan.json

# edit FILTER: writes the example, changed by jq, to the file `problem`.
edit() {
    jq "$1" "$example" >problem
}

# fenced LANGUAGE: the first block of that kind in the manual.
fenced() {
    awk -v fence="\`\`\`$1" 'inside && $0 == "```" { exit } inside; $0 == fence { inside = 1 }' "$root/docs/planner.md"
}

test_the_manual_shows_the_example_and_its_table() {
    same "$(fenced json)" "$(cat "$example")"
    expect 0 "$plait" plan "$example"
    same "$(cat out)" "$(fenced text)"
}

# By hand: the server takes 50 + 70 of slot 0 and 100 of slot 1. The first camera keeps 30 and 80, and the
# second discards 10, 90 and 30, as the first does its last 20.
test_json_has_the_plan() {
    expect 0 "$plait" plan "$example" --json
    json_holds out '.format == 1 and .objective == "least_cost" and
        .cost == {total: 225, compute: 77, links: 39, error: 109} and
        (.slots | map(.devices | map(.processed))) == [[30, 0, 0], [0, 0, 120], [80, 0, 100]] and
        .slots[0].devices[1] == {kept: 0, sent: 50, discarded: 10, received: 0, processed: 0,
            transfers: [{to: 2, samples: 50}]}'
}

test_the_shortest_step_from_stdin() {
    echo '{"format": 1, "objective": "shortest_step",
        "devices": [{"samples": 10, "compute_cost": 1}, {"samples": 10, "compute_cost": 4}],
        "links": [{"from": 0, "to": 1, "cost": 0.5, "both_ways": true}]}' >problem
    expect 0 "$plait" plan - <problem
    contains out "6 to 0" "Shortest step in slot 0: 16"
}

# G + 54 / sqrt(G) is least at G = 9.
test_the_convex_term() {
    echo '{"format": 1, "error_term": "convex", "allow_discard": true,
        "devices": [{"samples": 50, "compute_cost": 1, "error_weight": 54}]}' >problem
    expect 0 "$plait" plan --json problem
    json_holds out '.cost.total == 27 and .slots[0].devices[0].kept == 9'
}

test_files_as_editors_save_them_give_the_same_plan() {
    local file

    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$example"; } >windows
    tr '\n' '\r' <"$example" >mac
    { echo && sed 's/^  /\t/; s/$/  /' "$example" && echo; } >padded
    jq -cjS '.links |= reverse' "$example" >sorted
    sed 's/"slots"/"Slots"/; s/least_cost/ Least cost/; s/compute_cost/COMPUTE-COST/' "$example" >spelled
    sed 's/: 100,/: 1.0E2,/; s/"slots": 3/"slots": 3.0/; s/0\.8,/0.80, "capacity": null,/' "$example" >numbers
    jq '.devices[0].comment = "Caméra №1"' "$example" >commented

    "$plait" plan "$example" >wanted
    for file in windows mac padded sorted spelled numbers commented; do
        expect 0 "$plait" plan "$file"
        same "$(cat out)" "$(cat wanted)"
    done
}

test_what_is_not_json_is_placed() {
    local change message

    while IFS='|' read -r change message; do
        sed "$change" "$example" >problem
        refused "$message" "$plait" plan problem
    done <<'CASES'
s/"error_weight": 1}/&,/|Line 12, column 3: unexpected token near ']'. JSON has
s/"slots": 3/slots: 3/|Line 4, column 7: string or '}' expected
s/"cost": 0.2/"cost": 0,2/|Line 14, column 36
s/"slots": 3,/& "slots": 4,/|Line 4, column 21: duplicate object key
s/: 120/: Infinity/|no NaN or Infinity
s/cameras/cam\xe9ras/|Save the file as UTF-8.
$d|end of file
CASES
    iconv -t UTF-16 "$example" >problem
    refused "Save the file as UTF-8." "$plait" plan problem
    : >problem
    refused "problem: The file is empty." "$plait" plan problem
    refused "nowhere: Cannot read it: No such file" "$plait" plan nowhere
    refused "Cannot read it: Is a directory" "$plait" plan .
}

test_a_wrong_value_is_placed() {
    local change message

    while IFS='|' read -r change message; do
        edit "$change"
        refused "problem: $message" "$plait" plan problem
    done <<'CASES'
[.]|The file must be an object in braces, not a list.
del(.format)|The file must have "format": 1.
.format = 2 + (.novel = 1).novel|The file has format 3, and this version of Plait reads format 1.
.format = "1"|The file must have "format": 1, with no quotes around the number.
.devices[0].compute_cost = null|devices[0].compute_cost is missing, or null.
.slots = 0|slots cannot be 0. Allowed: a whole number from 1
.Slots = 3|slots is given twice.
.objective = "fast"|objective cannot be "fast". Allowed: least_cost, shortest_step.
.allow_discard = "no"|allow_discard cannot be "no". Allowed: true or false
.devices = []|devices: A problem needs at least one device
.devices[1].samples[2] = 1.5|devices[1].samples[2] cannot be 1.5. Allowed: a whole number from 0
.devices[1].samples += [1]|devices[1].samples is a list of 4, and slots is 3.
.devices[2].compute_cost = -1|devices[2].compute_cost cannot be -1.
.devices[0].samples = "100"|devices[0].samples cannot be "100". Allowed: a whole number from 0 to 1000000000 without quotes.
del(.devices[1].error_weight)|devices[1].error_weight is missing.
.devices[0].capcity = 1|devices[0] has the unknown key "capcity". Allowed: samples, compute_cost, capacity
.devices[0]["\u001b[2J"] = 1|devices[0] has the unknown key "\u001B[2J".
.links[1].to = 3|links[1].to cannot be 3. Allowed: a whole number from 0 to 2.
.links[1].to = 1|links[1]: A link cannot lead from device 1 to itself.
.links += [{from: 2, to: 0, cost: 1, both_ways: true}]|links[2] repeats the link from 0 to 2, which links[0] gave.
CASES
}

test_a_problem_without_a_plan_names_the_device_and_slot() {
    edit '.allow_discard = false'
    expect 1 "$plait" plan problem
    contains err "device 0 cannot place all its samples of slot 2" "falls short by 20."

    edit '.error_term = "convex"'
    expect 1 "$plait" plan problem --json
    contains err "needs device 2 to process a sample in slot 0"
    same "$(cat out)" ""
}

# The limit is on CPU time, which a busy machine does not stretch.
test_what_passes_a_limit_is_refused_at_once() {
    ulimit -t 10
    edit '.slots = 100000'
    refused "3 devices over 100000 slots are too many" "$plait" plan problem

    jq -n '{format: 1, slots: 10000, devices: [range(20) | {samples: 1, compute_cost: 1}],
        links: [range(20) as $from | range($from) | {from: $from, to: ., cost: 1, both_ways: true}]}' >problem
    refused "links times slots may be at most 2500000" "$plait" plan problem
    refused "The file is too large. Allowed: 64 MiB." "$plait" plan /dev/zero
}

test_arguments_and_lost_output() {
    refused "The problem's file is missing." "$plait" plan --json
    refused '"other" is a second' "$plait" plan "$example" other
    expect 0 "$plait" plan --help
    fits_terminal
    "$plait" plan "$example" >/dev/full 2>err && fail "it passed"
    contains err "Cannot write to stdout"
}

test_the_benchmark_solves_six_problems() {
    expect 0 "$plait" bench plan -d 20 -k 3 -t 4
    same "$(grep -c '^[a-z]' out)" 6
    refused "cannot have 20 neighbours" "$plait" bench plan -d 20 -k 20
    refused "too many" "$plait" bench plan -d 250000 -t 250000
}

run_tests
