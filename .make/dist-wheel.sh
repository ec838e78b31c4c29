#!/usr/bin/env bash
# dist-wheel.sh TARBALL VERSION GLIBC DEPS: packs the tarball's tree as a wheel beside it.
# pip puts the command among the environment's scripts and the rest under its prefix, where the command looks for it.
set -euo pipefail

tarball=$1 version=$2 glibc=$3 packer=$4/wheel-packer
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

if [[ ! -d $packer ]]; then
    echo "setup: fetching wheel from PyPI, without root"
    rm -rf "$packer.new"
    python3 -m pip install --quiet --disable-pip-version-check --target "$packer.new" wheel==0.45.1 2>"$packer.log" ||
        { cat "$packer.log" >&2 && exit 1; }
    mv "$packer.new" "$packer"
fi

data=$stage/streamsan-$version.data info=$stage/streamsan-$version.dist-info
mkdir -p "$data/data" "$info"
tar -xzf "$tarball" -C "$data/data" --strip-components=1
mv "$data/data/bin" "$data/scripts"
cat >"$info/WHEEL" <<END
Wheel-Version: 1.0
Generator: streamsan
Root-Is-Purelib: false
Tag: py3-none-manylinux_${glibc/./_}_$(uname -m)
END
cat - README.md >"$info/METADATA" <<END
Metadata-Version: 2.1
Name: streamsan
Version: $version
Summary: Finds missing synchronisation in an unmodified CUDA program
Provides-Extra: nvdisasm
Requires-Dist: nvidia-cuda-nvdisasm; extra == "nvdisasm"
Provides-Extra: cupti
Requires-Dist: nvidia-cuda-cupti; extra == "cupti"
Description-Content-Type: text/markdown

END
PYTHONPATH=$packer python3 -m wheel pack --dest-dir "$(dirname "$tarball")" "$stage" >/dev/null
