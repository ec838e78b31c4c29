#!/usr/bin/env bash
# starpu.sh SERIES PREFIX EXAMPLE...: builds StarPU 1.3 or 1.4 with CUDA from Debian's source package, without root.
# PREFIX gets a small relocatable tree: include/, lib/ and examples/. Needs CUDA_HOME, and patchelf in PATH.
set -euo pipefail

series=$1
mkdir -p "$2"
prefix=$(cd "$2" && pwd)
shift 2
examples=("$@")
work=$prefix.work
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
APT_STATE=$work/apt
# shellcheck source=.make/apt.sh
. "$(dirname "$0")/apt.sh"

fail() {
    echo "starpu: $*" >&2
    exit 1
}

# logged STEP COMMAND...
logged() {
    local log=$work/$1.log
    shift
    "$@" >"$log" 2>&1 || fail "$(tail -n 25 "$log")"$'\n'"the whole log is $log"
}

debian_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/$' | sed -n 1p
}

fetch() {
    local suite mirror=${DEBIAN_MIRROR:-}
    case $series in
    1.3) suite=bookworm ;;
    1.4) suite=trixie ;;
    *) fail "no Debian release is known to carry StarPU $series" ;;
    esac
    have_apt || fail "needs apt; elsewhere, install StarPU so that pkg-config finds it"
    [[ -e $keyring ]] || fail "needs the package debian-archive-keyring"
    [[ $mirror ]] || mirror=$(debian_mirror) || fail "apt knows no Debian mirror: name one in DEBIAN_MIRROR"
    echo "deb-src [signed-by=$keyring] $mirror $suite main" >"$work/sources.list"
    printf 'Dir::Etc::SourceList "%s";\nDir::Etc::SourceParts "/dev/null";\n' "$work/sources.list" >"$work/apt.conf"
    APT_CONFIG=$work/apt.conf refresh_apt_lists
    APT_CONFIG=$work/apt.conf private_apt source --download-only starpu >/dev/null ||
        fail "could not download the source: $(cat "$APT_STATE/update.log")"
    tar -xf starpu_"$series".*.orig.tar.?z --strip-components=1 --no-same-owner
}

# CUDA 13 dropped cudaThreadExit and the compute mode of cudaDeviceProp, and cuBLAS refuses its two headers together.
adapt_to_cuda_13() {
    sed -i 's/cudaThreadExit()/cudaDeviceReset()/' src/core/perfmodel/perfmodel_bus.c
    sed -i 's/props\[devid\]\.computeMode == cudaComputeModeExclusive/0/' src/drivers/cuda/driver_cuda*.c
    sed -i 's/^#include <starpu_cublas_v2.h>/#undef CUBLAS_H_\n&/' src/drivers/cuda/starpu_cublas.c
}

# Left out: all that a bare GPU machine may lack. Assertions stay on, as in Debian's own builds.
configure() {
    ./configure --prefix=/ --with-cuda-dir="$CUDA_HOME" --without-hwloc --enable-blas-lib=none \
        --disable-{static,dependency-tracking,mpi,opencl,fortran,socl,starpufft,starpupy,hip,glpk,papi,fxt,hdf5} \
        --disable-{build-doc,build-tests,valgrind,gdb,full-gdb-information,mlr,icc} \
        ac_cv_lib_cusolver_cusolverDnCreate=no ac_cv_lib_cusparse_cusparseCreate=no \
        CFLAGS="-O1 -g0" CXXFLAGS="-O1 -g0"
}

compile() {
    make -C src
    make -C examples "${examples[@]}"
}

# install_binary FILE DESTINATION
install_binary() {
    install -D -s "$1" "$2"
    patchelf --set-rpath "\$ORIGIN/../lib:$CUDA_HOME/lib64" "$2"
}

install_tree() {
    local library=src/.libs/libstarpu-$series.so soname example
    soname=$(patchelf --print-soname "$library")
    install_binary "$library" "$prefix/lib/$soname"
    # A linker script, since not every way of copying a tree keeps links.
    echo "INPUT($soname)" >"$prefix/lib/libstarpu-$series.so"
    install -D -m 644 -t "$prefix/include" include/*.h
    # 1.3 wants cuSPARSE's header even when it is built without the library.
    sed -i '/starpu_cusparse\.h/d' "$prefix/include/starpu.h"
    for example in "${examples[@]}"; do
        install_binary "examples/${example%/*}/.libs/${example##*/}" "$prefix/examples/${example##*/}"
    done
    install -m 644 COPYING.LGPL "$prefix"
}

[[ -x ${CUDA_HOME:-}/bin/nvcc ]] || fail "needs the CUDA toolkit: put nvcc in PATH or set CUDA_HOME"
echo "  build StarPU $series (a few minutes)"
rm -rf "$work" "${prefix:?}"/{include,lib,examples}
mkdir -p "$work"
cd "$work"
fetch
adapt_to_cuda_13
logged configure configure
grep -q 'define STARPU_USE_CUDA 1' include/starpu_config.h || fail "CUDA was not found: see $work/configure.log"
logged compile compile
install_tree
rm -rf "$work"
