#!/usr/bin/env bash
# nvdisasm.sh DIR: finds an nvdisasm for the tests, or fetches one under DIR, and links DIR/nvdisasm to it.
# Not finding one is no failure: the tests that need it skip. Its licence keeps it out of what is installed or packed.
set -euo pipefail

mkdir -p "$1"
deps=$(cd "$1" && pwd)
fetched=$deps/nvdisasm-wheel
wheel=nvidia-cuda-nvdisasm==13.2.86

find_nvdisasm() {
    local path
    for path in "$fetched"/nvidia/*/bin/nvdisasm "${CUDA_HOME:-/usr/local/cuda}/bin/nvdisasm" "$(command -v nvdisasm)"; do
        if [[ -f $path && -x $path ]]; then
            realpath "$path"
            return
        fi
    done
    return 1
}

fetch_nvdisasm() {
    echo "setup: fetching $wheel from PyPI for the tests, without root"
    rm -rf "$fetched" "$fetched.new"
    timeout 300 python3 -m pip install --no-deps --only-binary :all: --target "$fetched.new" "$wheel" \
        >"$fetched.log" 2>&1 && mv "$fetched.new" "$fetched"
}

if path=$(find_nvdisasm) || { fetch_nvdisasm && path=$(find_nvdisasm); }; then
    ln -sf "$path" "$deps/nvdisasm"
else
    echo "setup: no nvdisasm, so the tests of machine code skip. Install pip, or set STREAMSAN_NVDISASM" >&2
fi
