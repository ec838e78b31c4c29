#!/usr/bin/env bash
# dist-notices.sh DEPS_ROOT FILE...: prints the licence notices for the libraries and headers that go into streamsan.
# The text is each package's own. A file that is not in the table below fails the build, so none goes unmentioned.
set -euo pipefail

root=$1
shift

# Sets `title`, `packages` (Debian's names first, then other systems') and `link_name` for a file.
identify() {
    local name=${1##*/}
    name=${name%%.*}
    link_name=${name#lib}
    case $name in
    libdw) title='elfutils: libdw' packages='libdw-dev elfutils-libs elfutils' ;;
    libelf) title='elfutils: libelf' packages='libelf-dev elfutils-libelf elfutils' ;;
    libjansson) title=Jansson packages='libjansson-dev jansson' ;;
    libcapstone) title=Capstone packages='libcapstone-dev capstone' ;;
    libzstd) title=Zstandard packages='libzstd-dev libzstd zstd' ;;
    liblz4) title=LZ4 packages='liblz4-dev lz4-libs lz4' ;;
    libz) title=zlib packages='zlib1g-dev zlib' ;;
    liblzma) title='XZ Utils: liblzma' packages='liblzma-dev xz-libs xz' ;;
    libbz2) title=bzip2 packages='libbz2-dev bzip2-libs bzip2' ;;
    libstdc++) title="GCC: libstdc++'s demangler" packages="gcc-$(gcc -dumpversion | cut -d. -f1)-base libgcc" ;;
    libunwind) title=libunwind packages='libunwind8 libunwind' ;;
    uthash) title=uthash packages='uthash-dev uthash-devel uthash' ;;
    *)
        echo "notices: add $1 to the table in $0" >&2
        return 1
        ;;
    esac
}

licence_files() {
    local package sibling file
    for package in $packages; do
        # A package that we unpacked may link to the notice of one that is installed.
        sibling=$(readlink "$root/usr/share/doc/$package" || echo "$package")
        for file in {"$root",}/usr/share/doc/{"$package","$sibling"}/copyright; do
            if [[ -f $file ]]; then
                echo "$file"
                return
            fi
        done
        find "/usr/share/licenses/$package/" -type f 2>/dev/null | sort | grep . && return
    done
    return 0
}

heading() { printf '\n%s\n%s\n%s\n\n' "$rule" "$1" "$rule"; }

rule=$(printf '=%.0s' {1..78})
libraries='' notices='' seen=' '
for file in "$@"; do
    identify "$file"
    [[ $file == *.h || $file == *.so.* ]] || libraries+=" -l$link_name"
    [[ $seen != *" $link_name "* ]] || continue
    seen+="$link_name "
    mapfile -t texts < <(licence_files)
    notices+=$(heading "$title")$'\n\n'
    if ((${#texts[@]})); then
        notices+=$(cat "${texts[@]}")$'\n'
    else
        echo "notices: found no licence text for $title: add it before you pass this build on" >&2
        notices+="The system that made this build had no licence text for it."$'\n'
    fi
done

cat <<END
Third-party software in streamsan

bin/streamsan is linked with the libraries below, statically where the building
system had archives. lib/streamsan/libstreamsan-unwind.so and -lzma.so are
libunwind and liblzma under other names. Nothing of NVIDIA's is included: the
driver and CUPTI are loaded from the machine that runs streamsan.

Each notice is its package's own, so it also lists files that are not used here.

Relinking

libelf and libdw, from elfutils (https://sourceware.org/elfutils/), are used
unmodified under the GNU Lesser General Public License, version 3 or later. You
may replace them. The archive whose name ends in -relink.tar.gz, made with this
one by 'make dist', holds the rest of the command as streamsan.o:

    cc streamsan.o -L YOUR_ELFUTILS/lib -pthread -o bin/streamsan \\
      $libraries -ldl

From streamsan's sources, name your archives in COMMAND_LIBS in
build/deps/config.mk and run make. Whoever passes on this build should pass on
that archive, and the source of the elfutils package it was linked with.
END
printf '%s' "$notices"

# Debian's notices refer to these by path, and the machine that unpacks the tarball may not have them.
{ grep -oE 'common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' <<<"$notices" || true; } | sed 's,^,/usr/share/,' |
    xargs -r realpath -qm | LC_ALL=C sort -u | while read -r text; do
    if [[ -f $text ]]; then
        heading "$text"
        cat "$text"
    fi
done
