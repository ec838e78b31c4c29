#!/usr/bin/env bash
# show.sh NAME: the work behind `make run`. Runs a scenario's bug alone, then under streamsan, then its fixed form.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

die() {
    echo "$1" >&2
    exit 2
}

step() {
    local status=0
    printf '\n== %s\n$ %s\n' "$1" "${*:2}"
    "${@:2}" || status=$?
    echo "exit status $status"
}

[[ -n $1 ]] || die "usage: make run SCENARIO=NAME, with a name from scenarios/README.md"
mapfile -t sources < <(scenario_sources "$1")
((${#sources[@]} == 1)) || die "'$1' matches ${#sources[@]} scenarios: take one name from scenarios/README.md"
source=${sources[0]}
has_gpu || die "nvidia-smi finds no GPU; without one, run: $STREAMSAN report $TRACES/$(scenario_name "$source").*.trace"
unmet=$(unmet_requirement "$source")
[[ -z $unmet ]] || die "$1 requires $unmet"

read -r variant _ <<<"${VARIANTS:-$(scenario_variants "$source")}"
is_script "$source" || build_programs "$(scenario_program "$source" "$variant")"
scenario_command "$source" "$variant"

read -ra forms <<<"$(scenario_forms "$source")"
step "the ${forms[0]} form, alone" "${command[@]}" "${forms[0]}"
for form in "${forms[@]}"; do
    step "the $form form, under streamsan" ${environment[0]:+env} "${environment[@]}" "$STREAMSAN" "${options[@]}" -- \
        "${command[@]}" "$form"
done
