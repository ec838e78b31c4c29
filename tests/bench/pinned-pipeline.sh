#!/usr/bin/env bash
# pinned-pipeline.sh STREAMSAN PROGRAM [ROUNDS]: what the page guard costs a double-buffered pipeline.
# Runs alternate, so that drift hits both alike; each ratio compares a traced run with the run alone just before it.
set -euo pipefail

streamsan=$1 program=$2 rounds=${3:-5}
report=$(mktemp)
trap 'rm -f "$report"' EXIT

# summarise COLUMN: the median and range of that column of standard input.
summarise() {
    awk -v column="$1" '{ $3 = $2 / $1; print $column }' | sort -g |
        awk '{ v[NR] = $1 } END { printf "%.2f (%.2f to %.2f)", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

for form in staged resident; do
    pairs=()
    for ((round = 0; round < rounds; round++)); do
        alone=$("$program" "$form")
        traced=$("$streamsan" --log-file="$report" "$program" "$form") || { cat "$report" >&2 && exit 1; }
        pairs+=("$alone $traced")
    done
    table=$(printf '%s\n' "${pairs[@]}")
    echo "$form: ratio $(summarise 3 <<<"$table");" \
        "us a chunk alone $(summarise 1 <<<"$table"), traced $(summarise 2 <<<"$table"); medians of $rounds"
done
