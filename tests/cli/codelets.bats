#!/usr/bin/env bats
# --codelet: which functions are hooked, and that they behave as before. tests/cli/codelets/follow.c prints the records.

setup() {
    bats_load_library bats-support
    bats_load_library bats-assert
    [[ $(uname -m) == x86_64 ]] || skip "--codelet works only on x86-64"
    cd "$BUILD/tests/codelets" || return
}

# expect_from "PROGRAM..." CASE PATTERN...: each build of a program must succeed, with the lines on standard input.
expect_from() {
    local programs=$1 case=$2 expected program
    shift 2
    expected=$(cat)
    for program in $programs; do
        run ./follow "$@" -- "./$program" "$case" ./plugin.so
        assert_success
        assert_output "$expected"
    done
}
expect_c() { expect_from 'c_target c_target-unoptimised' "$@"; }
needs_cxx() { [[ -x cxx_target ]] || skip "no C++ compiler"; }
expect_cxx() { expect_from 'cxx_target cxx_target-static-runtime' "$@"; }

# The names of the codelets that one pattern finds in cxx_target, with what each did.
found_by() { ./follow "$1" -- ./cxx_target names | sed -n '/^enter/{N;s/^enter \(.*\)\nmark /\1 /p}' | paste -sd,; }

@test "a static function is followed, and errno passes through its hook" {
    expect_c simple simple errno_at_entry <<'END'
enter simple
mark work
leave simple
enter errno_at_entry
leave errno_at_entry
mark after
END
}

@test "large, variadic and floating arguments and results pass through" {
    expect_c arguments arguments <<<$'enter arguments\nleave arguments'
}

@test "registers that the function leaves alone are kept" {
    expect_c registers clobbers_nothing <<<$'enter clobbers_nothing\nleave clobbers_nothing'
}

@test "recursive calls nest" {
    expect_c recursion recursive <<'END'
enter recursive
  enter recursive
    enter recursive
mark work
    leave recursive
mark work
  leave recursive
mark work
leave recursive
END
}

@test "each thread nests by itself" {
    run ./follow recursive -- ./c_target threads
    assert_success
    assert_equal "$(grep -v mark <<<"$output" | LC_ALL=C sort | uniq -c | sed 's/^ *//')" "\
1600   enter recursive
1600   leave recursive
1600 enter recursive
1600 leave recursive"
}

@test "a stack taken inside codelets has every frame of the program" {
    run ./follow inner outer -- ./c_target stack
    assert_success
    assert_equal "$(grep -c '^ *enter' <<<"$output")" 4
    assert_equal "$(grep -c '^mark inner < outer < caller < main$' <<<"$output")" 2
}

@test "a tail call, or a loop to the start, is part of the codelet that makes it" {
    expect_c tail-calls tail_caller plus_one loops_to_start <<'END'
enter tail_caller
leave tail_caller
enter loops_to_start
leave loops_to_start
END
}

@test "calls, branches and relative addresses among the first instructions still work" {
    run ./follow 'starts_with_*' -- ./c_target prologues
    assert_success
    assert_equal "$(sed -n 's/^leave starts_with_//p' <<<"$output" | paste -sd' ')" \
        'call indirect_call load store branch branch'
}

@test "a function that cannot be hooked is a blind spot, and runs as before" {
    expect_c refused loops_into_start too_short <<'END'
blind spot: --codelet cannot follow loops_into_start: it branches into its first five bytes
blind spot: --codelet cannot follow too_short: it is shorter than a jump
END
}

@test "longjmp leaves just the codelets that it jumps out of" {
    expect_c long-jump jumper jump_catcher <<'END'
enter jump_catcher
  enter jumper
mark work
  leave jumper
mark caught
leave jump_catcher
enter jumper
mark work
leave jumper
mark after
END
}

@test "a thread that ends leaves its codelet" {
    expect_c thread-exit thread_ender <<<$'enter thread_ender\nmark work\nleave thread_ender\nmark after'
}

@test "SIGTRAP stays the program's own, and its handler may call a codelet" {
    expect_c signal trapper simple <<'END'
enter trapper
  enter simple
mark work
  leave simple
mark resumed
leave trapper
END
}

@test "a codelet that switches stacks survives, as a blind spot" {
    run ./follow yielder starts_fiber simple -- ./c_target fibers
    assert_success
    assert_line --partial 'blind spot: a function that --codelet names switched stacks'
    assert_line 'mark resumed'
    assert_line 'mark after'
}

@test "an exception leaves a codelet after its destructors, and reaches a handler in the caller" {
    needs_cxx
    expect_cxx catch-in-caller thrower <<'END'
enter thrower
mark thrower's destructor
leave thrower
mark thrown
END
}

@test "an exception leaves several codelets in turn" {
    needs_cxx
    expect_cxx catch-further-out thrower passer cleaner catch_from <<'END'
enter catch_from
  enter cleaner
    enter passer
      enter thrower
mark thrower's destructor
      leave thrower
    leave passer
mark cleaner's destructor
  leave cleaner
mark thrown
leave catch_from
END
}

@test "a library is hooked before its constructor, each time that it is loaded" {
    run ./follow plugin_step -- ./c_target library ./plugin.so
    assert_success
    local once=$'enter plugin_step\nmark constructor\nleave plugin_step\nenter plugin_step\nmark run\nleave plugin_step'
    assert_output "$once"$'\n'"$once"
}

@test "codelets that are running when CUDA starts are announced, and finished ones are not" {
    expect_c early 'early_*' simple <<'END'
enter early_waiter
enter early_starter
mark work
leave early_starter
leave early_waiter
END
}

@test "a child that is forked inside a codelet announces it as its own" {
    run ./follow 'early_*' -- ./c_target-unoptimised early-fork
    assert_success
    assert_output $'enter early_forker\n  enter early_starter\nmark work\n  leave early_starter\nleave early_forker'
}

@test "a C++ function is found by its name, signature, symbol or a glob" {
    needs_cxx
    assert_equal "$(found_by app::scale)" 'app::scale pointer,app::scale values'
    assert_equal "$(found_by 'app::scale(float *)')" 'app::scale pointer'
    assert_equal "$(found_by _ZN3app5scaleEfi)" 'app::scale values'
    assert_equal "$(found_by app::step)" 'app::step<int> template'
    assert_equal "$(found_by 'app::step<int>')" 'app::step<int> template'
    assert_equal "$(found_by 'app::Task::operator()')" 'app::Task::operator() operator'
    assert_equal "$(found_by 'app::(anonymous namespace)::Task::*')" 'app::Task::operator() operator'
    assert_equal "$(found_by '*::s[c]al?')" 'app::scale pointer,app::scale values'
}

@test "patterns that match nothing are named" {
    needs_cxx
    run ./follow scale app::scale 'absent*' -- ./cxx_target names
    assert_failure 125
    assert_line --partial 'no function matches --codelet=scale, --codelet=absent*: '
}

@test "programs survive having every function hooked" {
    needs_cxx
    run ./follow '*' -- ./cxx_target catch-further-out
    assert_success
    assert_line 'mark thrown'
    assert_line 'leave main'
    # shellcheck disable=SC2016 # the inner shell expands it
    run ./follow '*' -- env LD_PRELOAD="$BUILD/lib/streamsan/libstreamsan-shim.so" bash -c \
        'f() { return 3; }; f; echo "$? $(seq 3 | sort -r | paste -sd+)"'
    assert_success
    assert_output '3 3+2+1'
}

@test "a kernel's host function is no codelet" {
    [[ -x kernels ]] || skip "needs nvcc"
    run ./follow 'job(int*)' 'job(float*)' '*job_*' -- env LD_PRELOAD="$BUILD/lib/streamsan/libstreamsan-shim.so" ./kernels
    assert_failure 125
    assert_output --partial 'no function matches --codelet=job(float*), --codelet=*job_*: '
}

@test "AddressSanitizer has no complaint about the hooks" {
    [[ -x c_target-asan ]] || skip "needs AddressSanitizer"
    for case in long-jump stack arguments; do
        run ./follow jumper inner arguments -- ./c_target-asan "$case"
        assert_success
        assert_line --regexp '^leave '
    done
}
