#!/usr/bin/env bash
# deps.sh DIR config|headers: finds the libraries and test tools, unpacks the missing ones under DIR, and writes
# DIR/config.mk. With `headers` it seeks only what the linter reads, and writes DIR/headers.mk.
set -euo pipefail

mkdir -p "$1"
deps=$(cd "$1" && pwd)
wanted=$2
root=$deps/root
cc=${CC:-cc}
APT_STATE=$deps/apt
# shellcheck source=.make/apt.sh
. "$(dirname "$0")/apt.sh"

if ! command -v "${cc%% *}" >/dev/null; then
    echo "setup: no C compiler ($cc): install gcc and the C library's headers" >&2
    exit 1
fi
triplet=$($cc -print-multiarch)
gcc_major=$(gcc -dumpversion 2>/dev/null | cut -d. -f1)

first_existing() {
    local path
    for path in "$@"; do
        if [[ $path == /* && -e $path ]]; then
            echo "$path"
            return
        fi
    done
    return 1
}

library() {
    first_existing "$root/usr/lib/$triplet/$1" "$root/lib/$triplet/$1" "$root/usr/lib/gcc/$triplet/$gcc_major/$1" \
        "$($cc -print-file-name="$1")"
}

# Archives come first, so that the installed command needs only glibc.
linkable() { library "lib$1.a" || library "lib$1.so"; }
header() { $cc -isystem "$root/usr/include" -E - <<<"#include <$1>" >/dev/null 2>&1; }
# Our own wrappers may be in PATH already, and must not be taken for the tools.
program() { first_existing "$root/usr/bin/$1" "$(PATH=${PATH//"$deps/bin:"/} command -v "$1")"; }
bats_library() { first_existing {"$root/usr",/usr,/usr/local}/lib/{bats/,}"$1"; }

missing=()
# need PACKAGES CHECK...
need() {
    local packages
    read -ra packages <<<"$1"
    shift
    "$@" >/dev/null || missing+=("${packages[@]}")
}

need_headers() {
    need libelf-dev header gelf.h
    need libdw-dev header elfutils/libdw.h
    need libjansson-dev header jansson.h
    need libzstd-dev header zstd.h
    need liblz4-dev header lz4.h
    need libcapstone-dev header capstone/capstone.h
    need uthash-dev header uthash.h
    need libcmocka-dev header cmocka.h
}

need_libraries_and_tools() {
    need libelf-dev linkable elf
    need libdw-dev linkable dw
    need libjansson-dev linkable jansson
    need libzstd-dev linkable zstd
    need liblz4-dev linkable lz4
    need libcapstone-dev linkable capstone
    need zlib1g-dev linkable z
    need liblzma-dev linkable lzma
    need libbz2-dev linkable bz2
    need "libstdc++-$gcc_major-dev" linkable stdc++
    need libunwind8 library libunwind.so.8
    need patchelf program patchelf
    need libcmocka0 library libcmocka.so.0
    need bats program bats
    need bats-support bats_library bats-support
    need bats-assert bats_library bats-assert
    need "jq libjq1 libonig5" program jq
}

find_missing() {
    missing=()
    need_headers
    [[ $wanted == headers ]] || need_libraries_and_tools
    ((${#missing[@]} == 0)) || mapfile -t missing < <(printf '%s\n' "${missing[@]}" | sort -u)
}

find_missing
if ((${#missing[@]})) && have_apt; then
    echo "setup: unpacking into $1, without root: ${missing[*]}"
    unpack_packages "$root" "${missing[@]}"
    find_missing
fi
if ((${#missing[@]})); then
    echo "setup: install your system's equivalents of these Debian packages: ${missing[*]}" >&2
    exit 1
fi

folders="DEPS_CFLAGS := -isystem $root/usr/include
DEPS_BIN := $deps/bin"
if [[ $wanted == headers ]]; then
    echo "$folders" >"$deps/headers.mk"
    exit
fi

# Only these tools see the unpacked shared libraries.
mkdir -p "$deps/bin"
for tool in jq patchelf; do
    printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' "$root/usr/lib/$triplet" "$(program $tool)" \
        >"$deps/bin/$tool.new"
    chmod +x "$deps/bin/$tool.new"
    mv "$deps/bin/$tool.new" "$deps/bin/$tool"
done

cat >"$deps/config.mk" <<EOF
$folders
COMMAND_LIBS := $(for name in dw elf jansson capstone zstd lz4 z lzma bz2 stdc++; do linkable $name; done | tr '\n' ' ')
CMOCKA_LIBS := $(library libcmocka.so.0) -Wl,-rpath,$(dirname "$(library libcmocka.so.0)")
LIBUNWIND := $(library libunwind.so.8)
LIBLZMA := $(library liblzma.so.5 || true)
BATS := $(program bats)
BATS_LIB_PATH := $(dirname "$(bats_library bats-support)"):$(dirname "$(bats_library bats-assert)")
EOF
