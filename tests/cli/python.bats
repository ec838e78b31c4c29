#!/usr/bin/env bats
# Python frames, from a real interpreter over the stand-in driver. PYTHON chooses the interpreter.

setup() {
    load ../support/verdicts
    cd "$BATS_TEST_DIRNAME/python" || return
    export STREAMSAN_CUPTI=$BUILD/tests/fake_cuda/cupti/libcupti.so.13
    [[ -f $STREAMSAN_CUPTI ]] || skip "built without a CUDA toolkit"
    python=$("${PYTHON:-python3}" -c 'import ctypes, sys; print(sys.executable)') || skip "no Python with ctypes"
}

is_followed() {
    "$python" -c 'import sys; v = sys.version_info
sys.exit(not ((3, 10) <= v[:2] <= (3, 14) and v.releaselevel > "beta" and "t" not in sys.abiflags))'
}

trace_case() {
    is_followed || skip "streamsan does not follow $python"
    trace "${@:2}" "$python" target.py "$1"
    assert_finished
}

# marked TEXT [FILE]: the place whose line ends in that comment.
marked() { echo "${2:-target.py}:$(grep -nE "(#|//) $1\$" "${2:-target.py}" | cut -d: -f1)"; }

# places OPERATION: its stack in the first finding.
places() { jq -r "[.findings[0].operations[$1].stack[] | \"\(.file):\(.line)\"] | join(\" \")" "$(report)"; }

@test "python: a report leads with the file, line, function and source" {
    trace_case plain
    assert_line "    $(marked fill) in fill:  driver.cuMemsetD8Async(memory, 0, c_size_t(64), stream)  # fill"
    assert_line "      called from $(marked 'plain second') in plain"
    assert_equal "$(places 0)" "$(marked fill) $(marked 'plain first') $(marked dispatch)"
    assert_equal "$(places 1)" "$(marked fill) $(marked 'plain second') $(marked dispatch)"
    assert_equal "$(jq -c .blind_spots "$(report)")" '[]'
}

@test "python: a saved trace reports the same" {
    trace_case plain --trace="$BATS_TEST_TMPDIR/trace"
    run "$BUILD/bin/streamsan" report --json="$BATS_TEST_TMPDIR/again" "$BATS_TEST_TMPDIR/trace"
    assert_output --partial "$(marked fill) in fill:  driver."
    assert_equal "$(jq .findings "$BATS_TEST_TMPDIR/again")" "$(jq .findings "$(report)")"
}

@test "python: an id survives shifted lines" {
    trace_case plain
    id=$(jq -r '.findings[0].id' "$(report)")
    { printf '\n\n' && cat target.py; } >"$BATS_TEST_TMPDIR/target.py"
    cd "$BATS_TEST_TMPDIR"
    trace_case plain
    assert_equal "$(jq -r '.findings[0].id' "$(report)")" "$id"
}

@test "python: generators and constructors show no frame of the interpreter's own" {
    trace_case generator
    assert_equal "$(jq -c '[.findings[].count]' "$(report)")" '[200]'
    assert_equal "$(places 0)" \
        "$(marked fill) $(marked generator) $(marked constructor) $(marked construction) $(marked dispatch)"
}

@test "python: each thread has its own frames" {
    trace_case thread
    assert_regex "$(places 0)" "^$(marked fill) $(marked 'plain first') [^ ]*threading.py"
    refute_output --partial threading.py
}

@test "python: a package's line comes before the user's, and a generated one does not" {
    trace_case package
    assert_equal "$(places 0)" "/opt/lib/site-packages/package.py:2 $(marked 'package first') $(marked dispatch)"
    assert_equal "$(places 1)" "$(marked 'package second') $(marked dispatch)"
}

@test "python: a package's frame leads where the user has none" {
    trace_case package_alone
    assert_line "    package.py:2 in wrapped"
}

@test "python: names need not be ASCII" {
    trace_case wide_names
    assert_line "    /café.py:2 in 填"
    assert_line "    /🐍.py:2 in wrapped"
}

@test "python: code at a reused address has its own lines" {
    trace_case reused_code
    assert_equal "$(jq -c '[.findings[].operations[0].stack[0].line] | sort' "$(report)")" "$(jq -nc '[range(2; 42)]')"
}

@test "python: a deep stack keeps its innermost frames" {
    trace_case deep
    assert_regex "$(places 0)" "^$(marked fill) $(marked 'plain first') "
}

@test "python: the user's extension comes before its caller, and a thread without Python stays native" {
    trace_case extension
    assert_regex "$(places 0)" "^$(marked extension extension.c) $(marked 'into the extension') $(marked dispatch)\$"
    assert_regex "$(places 1)" "^$(marked extension extension.c) extension.c:[0-9]+\$"
}

@test "python: daemon threads may launch while the interpreter shuts down" {
    trace_case daemons
    assert_no_finding
}

@test "python: an early read of pinned memory shows its line" {
    trace_case early_read
    assert_races error CPU
    assert_output --partial "    $(marked 'early read') in early_read:  assert page[0] == 0"
}

@test "python: an interpreter that cannot be followed is a blind spot" {
    if is_followed; then
        # A preloaded version would not do: Debian's interpreter is static, and keeps its own.
        library=$("$python" -c 'import sysconfig as s; print(*s.get_config_vars("LIBDIR", "INSTSONAME"), sep="/")')
        [[ $library == *.so* && -e $library ]] || skip "$python has no shared library"
        python=$BATS_TEST_TMPDIR/future-python
        cc -x c - -x none "$library" -rdynamic -Wl,-rpath,"${library%/*}" -o "$python" <<'END'
int Py_BytesMain(int argc, char **argv);
const char *Py_GetVersion(void) { return "3.99.1 (main)"; }
int main(int argc, char **argv) { return Py_BytesMain(argc, argv); }
END
    fi
    trace "$python" target.py plain
    assert_finished
    assert_blind_spot 'Python lines are not shown for .*Python [23]\.'
    assert_equal "$(jq -r '.findings[].kind' "$(report)")" stream-race
}
