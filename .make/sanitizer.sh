#!/usr/bin/env bash
# sanitizer.sh DIR: finds the Sanitizer API's headers, or fetches them under DIR, and writes DIR/sanitizer.mk.
# Not finding them is no failure: only --exact and --confirm need the probe that they build.
set -euo pipefail

mkdir -p "$1"
deps=$(cd "$1" && pwd)
fetched=$deps/sanitizer
package=cuda-sanitizer-api

find_headers() {
    local folder
    for folder in "${SANITIZER_HOME:-/nonexistent}" "${CUDA_HOME:-/usr/local/cuda}/compute-sanitizer" \
        "${CONDA_PREFIX:-/nonexistent}/compute-sanitizer" "$fetched"; do
        if [[ -r $folder/include/sanitizer_patching.h ]]; then
            echo "$folder/include"
            return
        fi
    done
    return 1
}

# Only the headers are kept. The library must suit the driver, so the one that gets loaded is the user's own.
fetch_headers() {
    local installer
    installer=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    echo "setup: fetching the headers of $package from conda-forge, without root"
    rm -rf "$fetched" "$fetched.new"
    timeout 300 "$installer" create --yes --quiet --no-deps --prefix "$fetched.new" --override-channels \
        --channel conda-forge "$package>=12.9,<14" >"$fetched.log" 2>&1 || return 1
    mkdir -p "$fetched"
    cp -rL "$fetched.new/compute-sanitizer/include" "$fetched/"
    rm -rf "$fetched.new"
}

if ! include=$(find_headers) && ! { fetch_headers && include=$(find_headers); }; then
    echo "setup: no Sanitizer API headers, so --exact and --confirm are left out. To add them, install micromamba" \
        "or set SANITIZER_HOME to a toolkit's compute-sanitizer folder, then remove $1/sanitizer.mk" >&2
fi
echo "SANITIZER_INCLUDE := $include" >"$deps/sanitizer.mk"
