#!/usr/bin/env bats
# Stacks that repeat are recalled, not unwound. The program fails if one is taken for another.

setup() {
    load ../support/verdicts
}

@test "each of 343 call paths keeps an id of its own, on several threads" {
    trace "$BUILD/tests/stacks/paths" paths_on_threads
    assert_success
}

@test "a path that breaks a program's routine is not taken for the one that was expected" {
    trace "$BUILD/tests/stacks/paths" paths_in_rounds
    assert_success
}

@test "an expected stack is not looked for above the top of a shallower one" {
    trace "$BUILD/tests/stacks/paths" path_that_shrinks
    assert_success
}

@test "a handler's stack goes on with what the signal interrupted" {
    trace "$BUILD/tests/stacks/paths" paths_through_a_signal
    assert_success
}
