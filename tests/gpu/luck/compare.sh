#!/usr/bin/env bash
# compare.sh STEM ARGUMENT...: runs streamsan with those arguments plainly, under random delays, and with the host
# paused by the library in PAUSER. Prints a verdict, and exits 1 unless all three give the same findings.
set -euo pipefail

stem=$1
shift

# findings WAY OPTION...
findings() {
    rm -f "$stem.$1.json"
    timeout --kill-after=5 "${LIMIT:-180}" "$STREAMSAN" --json="$stem.$1.json" "${@:2}" </dev/null >"$stem.$1.log" 2>&1 || true
    # Which of a cause's races is shown, and which is its repeat, may vary.
    jq -r 'if .complete then [.findings[] | ., .repeats[] | "\(.id) \(.severity)"] | unique[] else error end' \
        "$stem.$1.json" 2>/dev/null || echo "no whole report when $1"
}

plain=$(findings plain "$@")
provoked=$(findings provoked --provoke --seed="${SEED:-1}" "$@")
paused=$(LD_PRELOAD=$PAUSER findings paused "$@")
if [[ $plain == "$provoked" && $plain == "$paused" ]]; then
    echo "pass  ${stem##*/}"
    exit
fi
printf 'FAIL  %s: see %s.*\n' "${stem##*/}" "$stem"
printf '        %s: %s\n' plain "${plain//$'\n'/, }" provoked "${provoked//$'\n'/, }" paused "${paused//$'\n'/, }"
exit 1
