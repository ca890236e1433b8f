#!/bin/bash
# Usage: neon.sh REPOSITORY SOURCE...
#
# Compiles the comparison for Arm, and runs it under emulation. It is no build target, since Meson would then
# make it in every build, and a cross compiler without its C library would break an install.
set -euo pipefail

if ! hash aarch64-linux-gnu-gcc qemu-aarch64; then
    exit 77
fi

program=$(mktemp)
trap 'rm -f "$program"' EXIT
aarch64-linux-gnu-gcc -std=c11 -O2 -Wall -Wextra -D_GNU_SOURCE -static "-I$1" "-I$1/include" "${@:2}" -o "$program"
# The oldest instructions are enough, and libc would take SVE, which is slow to emulate.
qemu-aarch64 -cpu cortex-a53 "$program" neon
