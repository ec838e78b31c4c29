#!/usr/bin/env bash
# capstone.sh DIR: finds the Capstone disassembler, or unpacks it under DIR, and prints the make line that links it.
set -euo pipefail

deps=$(cd "$1" && pwd)
cc=${CC:-cc}
APT_STATE=$deps/apt
# shellcheck source=.make/apt.sh
. "$(dirname "$0")/apt.sh"

link_line() {
    local path
    for path in "$deps/root/usr/lib/$($cc -print-multiarch)/libcapstone.a" \
        "$($cc -print-file-name=libcapstone.a)" "$($cc -print-file-name=libcapstone.so)"; do
        if [[ $path == /* && -e $path ]]; then
            echo "COMMAND_LIBS += $path"
            return
        fi
    done
    return 1
}

link_line || { have_apt && unpack_packages "$deps/root" libcapstone-dev >&2 && link_line; } || {
    echo "setup: install your system's equivalent of the Debian package libcapstone-dev" >&2
    exit 1
}
