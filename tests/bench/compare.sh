#!/usr/bin/env bash
# The work behind `make bench`, which sets its environment: times workloads alone, under streamsan and under its peers.
# The tools take turns, in an order that flips each round, so that drift hits all alike. README.md has the details.
set -euo pipefail
export LC_ALL=C

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

GOALS='long=1.02x graph=floor+0.02 tiny=1.20x threads=1.40x staged=1.15x resident=1.15x download=1.30x crowd=1.50x'
GOALS+=' frees=1.50x torch=1.08x resnet=1.10x offload=1.15x generate=1.15x start=+0.2 torch-start=+1 trace=64'
workloads=${WORKLOADS:-$(sed -E 's/=[^ ]*//g' <<<"$GOALS")}
rounds=${ROUNDS:-3} python_rounds=${ROUNDS:-9} peer_rounds=${PEER_ROUNDS:-1}
results=${RESULTS:?}/bench

die() {
    echo "$1" >&2
    exit 2
}

# chosen WORKLOAD...: prints those that were asked for, and fails if there are none.
chosen() { printf '%s\n' "$@" | grep -xF "${workloads// /$'\n'}"; }

# measure NAME TOOL ROUND COMMAND...: adds what the command prints to the samples. A NAME that ends in `start` is a
# workload too, whose figure is the time of the whole process.
measure() {
    local name=$1 tool=$2 round=$3 run=$results/$1.$2.$3 prefix=() began=$EPOCHREALTIME
    case $tool in
    streamsan) read -ra prefix <<<"${OPTIONS:-}" && prefix=("$STREAMSAN" ${known_races:+"--suppressions=$known_races"} "${prefix[@]}" --) ;;
    floor) prefix=(env CUDA_INJECTION64_PATH="$floor") ;;
    memcheck) prefix=(compute-sanitizer --tool memcheck) ;;
    csan) prefix=(env TORCH_CUDA_SANITIZER=1) ;;
    esac
    if ! timeout --kill-after=5 "${LIMIT:-120}" "${prefix[@]}" "${@:4}" </dev/null >"$run.out" 2>"$run.log"; then
        echo "FAIL  $name ($tool, round $round): see $run.*"
        # Some machines refuse a peer, which says nothing about streamsan.
        [[ $tool != alone && $tool != streamsan ]] || touch "$results/failed"
        return
    fi
    awk -v name="$name" -v tool="$tool" -v round="$round" -v began="$began" -v ended="$EPOCHREALTIME" '
        /^[a-z]+ [0-9.]+$/ { print $1, tool, round, $2 }
        END { if (name ~ /start$/) print name, tool, round, ended - began }' "$run.out" >>"$results/samples"
}

# alternate NAME PEERS COMMAND...
alternate() {
    local name=$1 peers round tool tools
    read -ra peers <<<"$2"
    for ((round = 1; round <= rounds; round++)); do
        if ((round % 2)); then tools=(alone ${floor:+floor} streamsan); else tools=(streamsan ${floor:+floor} alone); fi
        ((round > peer_rounds)) || tools+=("${peers[@]}")
        for tool in "${tools[@]}"; do measure "$name" "$tool" "$round" "${@:3}"; done
    done
}

# together NAME PEERS COMMAND...: for a command that takes turns by itself, as timing.py does. Some rounds run at once.
together() {
    local name=$1 peers round tool tools at_once=$(((JOBS + 4) / 6))
    read -ra peers <<<"$2"
    touch "$results/turns"
    for ((round = 1; round <= python_rounds; round++)); do
        tools=(alone ${floor:+floor} streamsan)
        ((round > peer_rounds)) || tools+=("${peers[@]}")
        for tool in "${tools[@]}"; do
            TURNS=$results/turns LIMIT=${LIMIT:-300} measure "$name" "$tool" "$round" "${@:3}" &
        done
        ((at_once > 1 && round % at_once)) || wait
    done
    wait
}

# compare_compiled NAME PROGRAM [WORKLOAD...]
compare_compiled() {
    if [[ -z $NVCC ]]; then
        echo "skip  $1: requires nvcc"
        return
    fi
    build_programs "$BUILD/bench/$2"
    alternate "$1" "$memcheck" "$BUILD/bench/$2" "${@:3}"
}

# if_module MODULE WORKLOAD: prints the workload, or skips it aloud.
if_module() {
    if has_module "$1" 2>/dev/null; then echo "$2"; elif chosen "$2" >/dev/null; then echo "skip  $2: requires $1" >&2; fi
}

# What a longer run adds, since each kernel's code and each stack is saved only once.
measure_trace() {
    local seconds sizes=()
    for seconds in 1 5; do
        TIMED_SECONDS=$seconds "$STREAMSAN" --trace="$results/trace" --json="$results/trace.json" \
            "${PYTHON:-python3}" tests/bench/transformer.py >"$results/trace.$seconds.log" 2>&1 || touch "$results/failed"
        sizes+=("$(stat -c %s "$results/trace") $(jq .summary.kernels "$results/trace.json")")
    done
    awk -v goal="${GOALS##*trace=}" '{ each = ($3 - $1) / ($4 - $2)
        printf "a saved trace: %.0f bytes for each further kernel (goal %d, %s); %.1f MiB for the first %d\n",
            each, goal, each <= goal ? "met" : "MISSED", $1 / 2^20, $2 }' <<<"${sizes[*]}"
}

compare_torch() {
    if ! has_module torch 2>/dev/null; then
        echo "skip  torch: requires PyTorch"
        return
    fi
    # An installation without bytecode compiles thousands of modules at each start, and a first import reads them from
    # disk. Neither belongs in a round.
    unset PYTHONDONTWRITEBYTECODE
    export PYTHONPYCACHEPREFIX=$BUILD/bench/bytecode
    "${PYTHON:-python3}" -c 'import torch._dynamo'
    local names
    mapfile -t names < <(chosen torch offload "$(if_module torchvision resnet)" "$(if_module transformers generate)")
    ((${#names[@]} == 0)) ||
        known_races=tests/bench/frameworks.supp together frameworks "$memcheck csan" "${PYTHON:-python3}" tests/bench/frameworks.py "${names[@]}"
    ! chosen torch-start >/dev/null ||
        TIMED_SECONDS=0 alternate torch-start '' "${PYTHON:-python3}" tests/bench/transformer.py
    ! chosen trace >/dev/null || measure_trace
}

summarise() {
    local card
    card=$(nvidia-smi --query-gpu=name,driver_version --format=csv,noheader | sed -n '1s/,/, driver/p')
    awk -v goals="$GOALS" -f tests/bench/spread.awk -f tests/bench/summary.awk "$results/samples"
    echo "measured in $SECONDS s on $card; the samples are in $results"
}

for workload in $workloads; do
    [[ " $GOALS" == *" $workload="* ]] || die "no workload '$workload': tests/bench/README.md lists them"
done
[[ $rounds =~ ^[1-9][0-9]*$ && $peer_rounds =~ ^(0|[1-9][0-9]*)$ ]] || die "ROUNDS is from 1 up, PEER_ROUNDS from 0 up"
if ! has_gpu; then
    echo "skip  every workload: nvidia-smi finds no GPU"
    exit 0
fi
command -v "$STREAMSAN" >/dev/null || die "cannot run $STREAMSAN"
memcheck=memcheck
if ! has_program compute-sanitizer >/dev/null; then
    echo "skip  memcheck: requires compute-sanitizer"
    memcheck=
fi

floor=$(realpath -m "$BUILD/bench/empty_callback.so")
if ! build_programs "$BUILD/bench/empty_callback.so"; then
    echo "skip  the floor: requires the toolkit's CUPTI"
    floor=
fi

rm -rf "$results"
mkdir -p "$results"
touch "$results/samples"
trap summarise EXIT # a run that is cut short still shows what it measured
# Workloads share a process, to save its start. The lightest go first, so that none inherits a backlog of records.
mapfile -t names < <(chosen long graph tiny threads)
((${#names[@]} == 0)) || compare_compiled launches launches "${names[@]}"
mapfile -t names < <(chosen staged resident)
((${#names[@]} == 0)) || compare_compiled pipeline pinned-pipeline "${names[@]}"
mapfile -t names < <(chosen download crowd frees)
((${#names[@]} == 0)) || compare_compiled small small-buffers "${names[@]}"
! chosen start >/dev/null || compare_compiled start launches
! chosen torch torch-start resnet offload generate trace >/dev/null || compare_torch
[[ ! -e $results/failed ]]
