#!/usr/bin/env bash
# ranges.sh PROGRAM COMPARER: the work behind `make test-ranges-gpu`.
set -euo pipefail

trace=$(mktemp)
trap 'rm -f "$trace"' EXIT
"$STREAMSAN" --exact --trace="$trace" -- "$1"
"$2" "$trace"
