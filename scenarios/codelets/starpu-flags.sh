#!/usr/bin/env bash
# starpu-flags.sh SERIES: prints nvcc's flags for the StarPU of `make starpu`, or else for one that pkg-config finds.
# Fails if there is none with CUDA.
set -euo pipefail

prefix=${STARPU_DIR:-build/starpu}/$1
if [[ -e $prefix/built ]]; then
    echo "-isystem $prefix/include -L$prefix/lib -lstarpu-$1 -Xlinker -rpath,$(realpath "$prefix/lib")"
    exit
fi

package=starpu-$1
grep -q 'define STARPU_USE_CUDA 1' "$(pkg-config --variable=includedir "$package")/starpu/$1/starpu_config.h"
# nvcc refuses the other flags, such as -pthread and -rdynamic.
includes=$(pkg-config --cflags-only-I "$package")
echo "${includes//-I/-isystem } $(pkg-config --libs-only-L --libs-only-l "$package")" \
    "-Xlinker -rpath,$(pkg-config --variable=libdir "$package")"
