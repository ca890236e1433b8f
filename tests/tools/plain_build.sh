#!/usr/bin/env bash
# Usage: plain_build.sh SOURCE_FOLDER
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
source=$(realpath "$1")

test_whoever_only_installs_gets_no_tests_and_needs_none_of_their_libraries() {
    expect 0 meson setup build "$source"
    json_holds build/meson-info/intro-targets.json 'any(.name == "plait" and .type == "executable") and
        all(.filename[0] | test("/build/(tests|examples)/") | not)'
    contains out "Run-time dependency jansson found"
    same "$(grep -ciE '(dependency|library) (check|zlib|glpk) ' out)" 0

    expect 1 meson test -C build --no-rebuild --print-errorlogs
    contains out "-Dtests=true"
}

run_tests
