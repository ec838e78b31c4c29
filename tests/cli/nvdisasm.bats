#!/usr/bin/env bats
# How the command finds and uses nvdisasm, for a program whose kernel is machine code alone.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

with_stand_in() {
    needs_probes
    export FAKE_IMAGE=${app%/*}/fill.fatbin XDG_CACHE_HOME=$PWD/cache FAKE_NVDISASM_LOG=$PWD/runs
    export STREAMSAN_NVDISASM=$root/tests/support/fake_nvdisasm.sh
    [[ -e $FAKE_IMAGE ]] || skip "no nvcc"
}

# bare ARGUMENT...: streamsan, with no toolkit or Python in sight.
bare() {
    env -u STREAMSAN_NVDISASM -u CUDA_HOME -u CUDA_PATH -u VIRTUAL_ENV -u CONDA_PREFIX -u PYTHONPATH -u PYTHONUSERBASE \
        HOME="$PWD" PATH=/nonexistent "$BUILD/bin/streamsan" "$@"
}

# A toolkit in the usual place cannot be hidden, and is then what must be found.
has_usual_toolkit() { [[ -x /usr/local/cuda/bin/nvdisasm ]]; }

advice_count() { grep -c 'pip install nvidia-cuda-nvdisasm' <<<"$output" || true; }

@test "without nvdisasm, one line says what to install, and only if there was machine code" {
    local expected=1
    with_stand_in
    if has_usual_toolkit; then expected=0; fi
    run bare --trace=t.trace "$app" start file_kernel file_kernel
    assert_equal "$(advice_count)" "$expected"
    run bare report t.trace
    assert_equal "$(advice_count)" "$expected"
    run -66 bare "$app" start kernel
    refute_output --partial nvdisasm
    STREAMSAN_NVDISASM=none live start file_kernel
    assert_output --partial '1 kernel'
    refute_output --partial nvdisasm
}

@test "an nvdisasm in the Python packages that the program loads from is found" {
    with_stand_in
    mkdir -p site-packages/{torch,triton/backends/nvidia/bin}
    cp "$app" "${app%/*}/libcuda.so.1" site-packages/torch
    cp "$STREAMSAN_NVDISASM" site-packages/triton/backends/nvidia/bin/nvdisasm
    run bare site-packages/torch/app start file_kernel
    assert_output --partial '1 kernel'
    assert_equal "$(advice_count)" 0
}

@test "a path that cannot be run is an error before the program starts" {
    needs_probes
    STREAMSAN_NVDISASM=/nonexistent run -125 streamsan touch ran
    assert_output --partial 'cannot run /nonexistent, which STREAMSAN_NVDISASM names: No such file or directory'
    refute [ -e ran ]
}

@test "doctor shows the nvdisasm that it found, or what to install" {
    with_stand_in
    export LD_LIBRARY_PATH=${app%/*}
    run -0 streamsan doctor
    assert_line "ok      nvdisasm $STREAMSAN_NVDISASM"
    STREAMSAN_NVDISASM=none run -0 streamsan doctor
    assert_line 'absent  nvdisasm turned off by STREAMSAN_NVDISASM'
    STREAMSAN_NVDISASM=$PWD run -125 streamsan doctor
    assert_line --regexp '^FAILED +nvdisasm cannot run .*Is a directory'
    run -0 bare doctor
    has_usual_toolkit || assert_line --regexp '^absent +nvdisasm .*pip install nvidia-cuda-nvdisasm'
}

@test "findings after machine code keep their frames, in every process, with or without lockstep" {
    with_stand_in
    for option in --timeout=60 --halt-on-error; do
        live "$option" --json=r.json start lone_file_kernel flood fork_and_wait start race
        assert_failure 66
        assert_json r.json '[.findings[].operations[].stack[0].function] | unique' '["race"]'
    done
}

@test "a program with nothing to decide starts no nvdisasm, nor does --record" {
    with_stand_in
    live --trace=t.trace start lone_file_kernel
    assert_success
    run -0 streamsan dump t.trace
    assert_output --partial MACHINE_CODE
    live --record=traces start file_kernel
    assert_success
    refute [ -e runs ]
    refute [ -e cache ]
}
