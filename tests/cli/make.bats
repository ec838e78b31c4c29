#!/usr/bin/env bats
# What make lists and downloads, on a made-up machine that has no library until it has downloaded something.
# shellcheck disable=SC2016 # the stand-ins expand their own variables
load ../support/make

# stand_in NAME SCRIPT
stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

setup() {
    bats_load_library bats-support
    bats_load_library bats-assert
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin
    export FETCHED=$PWD/fetched
    stand_in apt-get 'echo "$*" >>"$FETCHED"; case "$*" in *" download "*) touch "$FETCHED.deb" some.deb ;; esac'
    stand_in micromamba 'echo "$*" >>"$FETCHED"; exit 1'
    stand_in bare-cc 'case "$*" in *-E*) test -e "$FETCHED.deb" ;; esac'
    for tool in dpkg-deb clang-format clang-tidy shellcheck; do stand_in "$tool" "touch '$PWD/$tool.ran'"; done
    PATH=$PWD/bin:$PATH
}

bare_make() { project_make CC=bare-cc BUILD="$PWD/build" DEPS="$PWD/deps" LINT_DIRS=src/base "$@"; }

downloaded() { sed -n 's/.* download //p' fetched | tr ' ' '\n' | LC_ALL=C sort | paste -sd' '; }

@test "make help, clean and format download nothing" {
    mkdir build
    for goal in help clean format; do bare_make "$goal"; done
    assert [ -e clang-format.ran ]
    refute [ -e build ]
    refute [ -e fetched ]
    refute [ -e deps ]
}

@test "make lint downloads only the headers that the sources include" {
    bare_make lint
    assert [ -e clang-tidy.ran ]
    assert_equal "$(downloaded)" \
        'libcapstone-dev libcmocka-dev libdw-dev libelf-dev libjansson-dev liblz4-dev libzstd-dev uthash-dev'
}

@test "a build downloads the libraries too, and names those that it still lacks" {
    run bare_make clean all
    assert_failure
    assert_output --regexp 'install your system.* libunwind8'
    assert_regex "$(downloaded)" 'libunwind8.* uthash-dev'
}

@test "with a finished tree, no suite or benchmark downloads or builds our code" {
    stand_in nvidia-smi 'exit 1'
    mkdir -p starpu/{1.3,1.4}
    touch starpu/{1.3,1.4}/built
    for goal in test-{gpu,programs,mutants,luck,provoke,starpu,ranges-gpu} bench bench-{guard,exact,machine-code,csan}; do
        run bare_make "$goal" STREAMSAN="$BUILD/bin/streamsan" STARPU_DIR="$PWD/starpu" SCENARIOS=wait-on-wrong-event
        assert_success
        assert_line --regexp '^skip .*GPU'
    done
    for goal in bench-{report,kernels,python}; do
        run bare_make "$goal" STREAMSAN="$BUILD/bin/streamsan"
        assert_failure
        assert_output --partial 'without STREAMSAN, and bring these along'
    done
    refute [ -e fetched ]
    refute [ -e build/obj ]
}

@test "make help is short, and tests/README.md has every other target" {
    local listed target checked=0
    listed=$(bare_make help | awk '/^[a-z-]+  / { print $1 }')
    assert_equal "$(paste -sd' ' <<<"$listed")" 'all bench clean demo dist format help install lint run test test-gpu'
    for target in $(bare_make --print-data-base help | sed -n 's/^\.PHONY: //p'); do
        [[ $target != kernel-seed ]] || continue
        grep -qx "$target" <<<"$listed" || assert grep -qF "\`$target\`" "$BATS_TEST_DIRNAME/../README.md"
        checked=$((checked + 1))
    done
    assert [ "$checked" -gt 12 ]
}

@test "the tarball is tested in a plain build, and left out of one with sanitizers" {
    local show='show: ; @echo $(CLI_TESTS)'
    run project_make --eval="$show" show SANITIZE=
    assert_output --partial tarball.bats
    run project_make --eval="$show" show SANITIZE=address
    assert_output --partial dist.bats
    refute_output --partial tarball.bats
}

@test "a test program that this machine cannot build is passed on as a skip" {
    run project_make --dry-run test CUDA_HOME=/nonexistent TESTS='decoders kernel_corpus'
    assert_output --partial "'--skip=decoders_test: no CUDA toolkit' '--skip=kernel_corpus_test: no CUDA toolkit'"
    run project_make test TESTS=misspelt
    assert_failure
    assert_output --partial "no test 'misspelt'"
}
