# shellcheck shell=bash
# For the tests that run the project's own make.

# The variables of the make that runs the tests carry over, and its job server does not.
project_make() {
    MAKEFLAGS=$(sed -E 's/ ?(-j[0-9]*|--jobserver-[^ ]*)//g' <<<"${MAKEFLAGS:-}") \
        make --no-print-directory --silent -C "$BATS_TEST_DIRNAME/../.." "$@"
}

files_in() { (cd "$1" && find . -type f | sort); }
