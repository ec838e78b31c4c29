#!/usr/bin/env bats
# MPI calls as accesses, with two ranks of every MPI that is installed.

setup() {
    load ../support/verdicts
    mapfile -t builds < <(compgen -G "${BUILD:?}/tests/guard/mpicc*")
    ((${#builds[@]})) || skip "no mpicc: install Open MPI or MPICH"
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    # Both ranks are on this machine, and looking for networks takes most of a run.
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
}

launcher() { echo "mpirun${1##*/mpicc}"; }

# each_mpi CASE ASSERTION...
each_mpi() {
    local build
    for build in "${builds[@]}"; do
        trace "$(launcher "$build")" -n 2 "$build/cases" "$1"
        "${@:2}"
    done
}

@test "sending a pending download is a race, and the data still goes through" {
    each_mpi send_download assert_races error MPI_Send
    assert_equal "$(jq -c '[.findings[].process.rank]' "$(report)")" '[0]'
}

@test "a receive lasts until its wait, and one bug on two ranks is one finding" {
    each_mpi upload_before_wait assert_races error MPI_Irecv
    assert_equal "$(jq '.findings | length' "$(report)")" 1
}

@test "device pointers are checked" {
    each_mpi device_pointer assert_races error MPI_Irecv
}

@test "a persistent request is checked as it starts" {
    each_mpi persistent assert_races error MPI_Start
}

@test "each collective reaches its last byte" {
    each_mpi collectives_race assert_races error \
        MPI_{Bcast,Reduce,Allreduce,Scan,Reduce_scatter_block} MPI_{Gather,Scatter,Allgather,Alltoall}{,v}
}

@test "no collective reaches past its last byte" {
    each_mpi collectives_beside assert_fully_clean
}

@test "every wait and test ends the access" {
    each_mpi every_completion assert_fully_clean
}

@test "buffers that a call ignores or only reads are no race" {
    each_mpi untouched_buffers assert_fully_clean
}

@test "the holes of a datatype are no race, and are reported as a blind spot" {
    each_mpi datatype_with_holes assert_no_finding
    assert_blind_spot 'has holes'
}

@test "a receive touches only the bytes of its message" {
    each_mpi short_message_beside assert_fully_clean
    each_mpi short_message_reaches assert_races error MPI_Sendrecv
    assert_equal "$(jq '[.findings[] | .count, .repeats[].count] | add' "$(report)")" 4
}

@test "work that is queued from inside an MPI call does not race with that call" {
    each_mpi work_inside_call assert_fully_clean
}

@test "packing and file access reach their last byte, and no further" {
    each_mpi packs_and_files_race assert_races error MPI_Pack MPI_Unpack MPI_File_write_at MPI_File_read
    each_mpi packs_and_files_beside assert_fully_clean
}

keep_builds_of_mpi_4() {
    mapfile -t builds < <(grep -l large_count_race "${builds[@]/%//cases}" | xargs -r dirname)
    ((${#builds[@]})) || skip "no library of MPI 4: install MPICH"
}

@test "calls with large counts are followed" {
    keep_builds_of_mpi_4
    each_mpi large_count_race assert_races error MPI_Send_c
    each_mpi large_count_beside assert_fully_clean
}

@test "a program without MPI finds none of its functions in the shim" {
    run nm --dynamic --defined-only "$BUILD/lib/streamsan/libstreamsan-shim.so"
    assert_output --partial streamsan_emit
    refute_output --partial MPI_
}

@test "an MPI library that is loaded privately is followed" {
    for build in "${builds[@]}"; do
        trace "$(launcher "$build")" -n 2 "$BUILD/tests/guard/load" "$build/cases.so" send_download
        assert_races error MPI_Send
    done
}

@test "each rank may run under a streamsan of its own" {
    for build in "${builds[@]}"; do
        traces=$(mktemp -d -p "$BATS_TEST_TMPDIR")
        run timeout 60 "$(launcher "$build")" -n 2 "$BUILD/bin/streamsan" --error-exitcode=0 \
            --trace="$traces/%p.trace" "$build/cases" upload_before_wait
        assert_success
        assert_output --partial "error[host-race]"
        run "$BUILD/bin/streamsan" report --json="$(report)" "$traces"/*.trace
        assert_failure 66
        assert_equal "$(jq -c '[.findings[].kind]' "$(report)")" '["host-race"]'
    done
}

@test "a rank without a shared MPI library is a blind spot" {
    trace "$(launcher "${builds[0]}")" -n 1 "$BUILD/tests/guard/cases" read_upload
    assert_no_finding
    assert_blind_spot 'no shared MPI library'
}
