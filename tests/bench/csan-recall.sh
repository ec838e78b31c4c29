#!/usr/bin/env bash
# The work behind `make bench-csan`, which sets its environment: runs PyTorch's own CUDA sanitizer on each PyTorch
# scenario and program that has a bug, in both forms.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

results=${RESULTS:?}/csan

# outcome SOURCE FORM
outcome() {
    local log status=0
    log=$results/$(scenario_name "$1").$2
    scenario_command "$1" static
    TORCH_CUDA_SANITIZER=1 timeout --kill-after=5 "${LIMIT:-60}" "${command[@]}" "$2" </dev/null >"$log" 2>&1 || status=$?
    if grep -q 'CSAN detected a possible data race' "$log"; then
        echo race
    elif ((status)); then
        echo fails
    else
        echo quiet
    fi
}

if (($#)); then
    printf '%-36s bug: %-6s fixed: %s\n' "$(scenario_name "$1")" "$(outcome "$1" bug)" "$(outcome "$1" fixed)"
    exit
fi
if ! has_gpu; then
    echo "skip  PyTorch's sanitizer: nvidia-smi finds no GPU"
    exit 0
fi
rm -rf "$results"
mkdir -p "$results"
grep -lE '^(import|from) torch' scenarios/*/*.py tests/gpu/programs/*.py | xargs grep -lE '^# (expect: error|bug:)' |
    while read -r source; do [[ -n $(unmet_requirement "$source") ]] || echo "$source"; done |
    xargs -r -P "$JOBS" -L 1 "$0" | sort | awk '{ print; found += $3 == "race" && $5 == "quiet"; accused += $5 == "race" }
        { failed += $3 == "fails" || $5 == "fails" }
        END { printf "of %d bugs, it tells %d from their fixed forms; it reports a race in %d fixed forms, and %d fail under it\n",
                  NR, found, accused, failed }'
