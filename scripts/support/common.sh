# shellcheck shell=bash disable=SC2034
# What the scripts share. Source it.

repository=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${XDG_CACHE_HOME:-${HOME:-$repository}/.cache}/plait

# An ordinary user's PATH lacks depmod, modprobe and tc.
PATH=$PATH:/usr/sbin:/sbin

# PMIx's package brings hwloc's plugins, which load OpenCL and look for X displays. Nothing here needs them.
export HWLOC_PLUGINS_PATH=/dev/null

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

fail() {
    say "$@"
    exit "${failure_status:-1}"
}

# progress DONE TOTAL TEXT
# Draws the line of tools/progress.h. Without arguments it clears that line.
progress() {
    local columns bar line=''

    [[ -t 2 && ${TERM:-} != dumb ]] || return 0
    read -r _ columns < <(stty size <&2)
    if (($#)); then
        printf -v bar '%*s' $((20 * $1 / $2)) ''
        bar=${bar// /#}....................
        line="[${bar:0:20}] $1/$2 $3"
    fi
    printf '\r%.*s\033[K%s' $((columns ? columns - 1 : 79)) "$line" "${1:+$'\r'}" >&2
}

# Prints the comment at the top of the calling script.
show_help() {
    sed -n '2,$ { /^#/!q; s/^# \?//p }' "$0"
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        fail "there is no sudo here, so run this as root first: $*"
    fi
}

# Installs whatever is missing from the named groups of packages.txt.
install_packages() {
    local group wanted=() listed missing

    for group; do
        mapfile -t listed < <(awk -v group="$group" 'index("," $1 ",", "," group ",") { for (i = 2; i <= NF; i++) print $i }' \
            "$repository/scripts/support/packages.txt")
        ((${#listed[@]})) || fail "packages.txt has no group called '$group'."
        wanted+=("${listed[@]}")
    done

    command -v dpkg-query >/dev/null || fail "this script needs Debian 12. It uses: ${wanted[*]}"
    mapfile -t missing < <(printf '%s\n' "${wanted[@]}" | sort -u | grep -vxFf <(
        dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null | sed -n 's/^installed //p'))
    ((${#missing[@]})) || return 0

    say "installing ${missing[*]}"
    as_root sh -c "export DEBIAN_FRONTEND=noninteractive; timeout 300 apt-get -qq update;
        timeout 1800 apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends ${missing[*]}" \
        </dev/null >/dev/null || fail "could not install ${missing[*]}"
}

# download_package NAME [PATTERN]
# Leaves the package in this directory, without root. With PATTERN, it is NAME's dependency that matches.
download_package() {
    local options=(-o "APT::Sandbox::User=$(id -un)")

    try_download "$1" "${2:-^$1\$}" "${options[@]}" 2>/dev/null && return

    # The system's package lists may be absent or stale, and only root may refresh them.
    options+=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/apt")
    mkdir -p lists/partial apt
    timeout 300 apt-get -qq "${options[@]}" update >&2 || true
    try_download "$1" "${2:-^$1\$}" "${options[@]}" ||
        fail "could not download $1. It comes from Debian 12's main and security archives."
    rm -rf lists apt
}

# try_download NAME PATTERN [APT OPTIONS]
try_download() {
    local package

    package=$(apt-cache "${@:3}" depends "$1" | grep -o "$2") &&
        timeout 900 apt-get -qq "${@:3}" download "$package" >&2
}

# configure FOLDER [MESON OPTIONS]
configure() {
    local log

    log=$(run_meson "$@" 2>&1) || fail "Meson failed:"$'\n'"$log"
}

# Not `setup --reconfigure`, which is slow and ignores new c_args. `configure` knows only the options that the
# folder was last generated with.
run_meson() {
    local limit=(timeout --foreground 900)

    if [[ ! -f $1/build.ninja ]]; then
        "${limit[@]}" meson setup -Dtests=true "${@:2}" "$1" "$repository"
    elif (($# > 1)); then
        "${limit[@]}" ninja -C "$1" build.ninja && "${limit[@]}" meson configure "$@" &&
            "${limit[@]}" ninja -C "$1" build.ninja
    fi
}

# The checks all use the same options, since any change of them builds everything again. Backtraces need only
# -g1, and full debug information would take a third of the time.
# configure_for_checks FOLDER [sanitize]
configure_for_checks() {
    local options=(-Db_sanitize=none -Doptimization=2 -Dc_args=-g1)

    # Without the last flag undefined behaviour is printed, and the test passes.
    [[ ${2:-} != sanitize ]] ||
        options=("-Db_sanitize=address,undefined" -Doptimization=1 "-Dc_args=-g1 -fno-sanitize-recover=all")
    configure "$1" -Dtests=true -Dwerror=true -Ddebug=false "${options[@]}"
}

# build FOLDER [TARGETS]
build() {
    say "building in $1"
    timeout --foreground 1800 ninja --quiet -C "$@" >&2 || fail "the build failed."
}
