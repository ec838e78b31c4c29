#!/usr/bin/env bash
# dist-deb.sh TARBALL VERSION GLIBC: packs the tarball's tree, under /usr, as a Debian package beside it.
set -euo pipefail

tarball=$1 version=$2 glibc=$3
umask 022
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

chmod 755 "$stage"
mkdir "$stage/usr" "$stage/DEBIAN"
tar -xzf "$tarball" -C "$stage/usr" --strip-components=1
gzip -9n "$stage"/usr/share/man/*/*
cat >"$stage/DEBIAN/control" <<END
Package: streamsan
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The streamsan project
Installed-Size: $(du -sk --apparent-size "$stage/usr" | cut -f1)
Depends: libc6 (>= $glibc)
Section: devel
Priority: optional
Description: finds missing synchronisation in an unmodified CUDA program
 Tracing needs NVIDIA's driver and CUPTI, from a toolkit or a Python package.
 Saved traces can be analysed without them.
END
dpkg-deb --root-owner-group -Zxz --build "$stage" "$(dirname "$tarball")" >/dev/null
