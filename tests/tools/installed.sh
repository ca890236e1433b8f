#!/usr/bin/env bash
# Usage: installed.sh BUILD_FOLDER|PREFIX EXAMPLE COMPILER [FLAGS]
# Builds the example against an installed Plait, as a user would. A build is first installed in a scratch folder.
# shellcheck source=tests/tools/common.sh
source "$(dirname "$0")/common.sh"
root=$(realpath "$1")
example=$(realpath "$2")
compiler=("${@:3}" -std=c11 -Wall -Wextra -Werror)
mapfile -t sanitizers < <(printf '%s\n' "${@:3}" | grep ^-fsanitize)

# Meson points this at the build folder, which would hide a library that was not installed.
unset LD_LIBRARY_PATH

if [[ -e $root/build.ninja ]]; then
    meson compile -C "$root" plait:static_library
    meson install -C "$root" --no-rebuild --quiet --destdir "$scratch/root"
    root=$scratch/root
    # Only Plait has moved, so pkg-config's --define-prefix, which moves its dependencies too, will not do.
    find "$root" -name plait.pc -exec sed -i "s|^prefix=|prefix=$root|" {} +
fi
plait=$(find "$root" -type f -path '*/bin/plait')
libraries=$(dirname "$(dirname "$(find "$root" -name plait.pc)")")
export PKG_CONFIG_PATH=$libraries/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

runs_on_four_ranks() {
    PLAIT_TIMEOUT=100 expect 0 "$plait" run -n 4 ./example
    same "$(sort out)" "$(printf 'rank %d of 4: 0 wrong\n' 0 1 2 3)"
}

test_shared_library() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs plait)
    expect 0 "${compiler[@]}" "$example" "${flags[@]}" -o example

    expect 0 readelf --dynamic example
    contains out libplait.so
    LD_LIBRARY_PATH=$libraries runs_on_four_ranks
}

# The linker prefers the shared library unless the archive is named, and -static would rule out the sanitizers.
test_static_library() {
    local flags
    read -ra flags < <(pkg-config --static --cflags --libs plait)
    expect 0 "${compiler[@]}" "$example" "${flags[@]/#-lplait/-l:libplait.a}" -o example

    expect 0 readelf --dynamic example
    same "$(grep -c libplait out)" 0
    runs_on_four_ranks
}

# It also takes the address of every exported function, whose name C++ would mangle without extern "C".
test_cxx() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs plait)
    {
        find "$root" -path '*/include/plait/*.h' -printf '#include <plait/%f>\n'
        nm --dynamic --defined-only --without-symbol-versions "$libraries/libplait.so" |
            awk '$2 == "T" { print "auto address_of_" $3 " = " $3 ";" }'
    } >functions.cc
    contains functions.cc plait_allreduce
    expect 0 g++ -std=c++11 -Wall -Wextra -Wpedantic -Werror "${sanitizers[@]}" -x c++ "$example" functions.cc \
        "${flags[@]}" -o example
    LD_LIBRARY_PATH=$libraries runs_on_four_ranks
}

test_cmake() {
    PKG_CONFIG_PATH='' CFLAGS=${sanitizers[*]} expect 0 cmake -G Ninja -S "$(dirname "$example")" -B . \
        -DCMAKE_PREFIX_PATH="$(dirname "$libraries")"
    expect 0 cmake --build .
    mv allreduce example
    runs_on_four_ranks
}

test_the_command() {
    PLAIT_TIMEOUT=100 expect 0 "$plait" run -n 4 "$plait" bench allreduce -b 8 -e 1M -f 16 -n 2
    contains out "Out of bounds values : 0 OK"
}

run_tests
