// Tells the command which test the process runs, from what its runner puts in the environment.
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "runtime/interpose.h"

enum { COMMAND_MAX = 8192, ANCESTORS_MAX = 16 };

// pytest sets this to the node id and the phase, as in "test_a.py::test_b[1] (setup)", and children inherit it.
static const char pytest_variable[] = "PYTEST_CURRENT_TEST";
// ctest sets this for every test, but nothing that names one.
static const char ctest_variable[] = "CTEST_INTERACTIVE_DEBUG_MODE";

static _Atomic pid_t runner; // the process that has set pytest's variable
static _Atomic bool is_tearing_down;

static void send_test(const char *strings, size_t size, enum test_phase phase, uint32_t flags) {
    struct test_record record = {{.type = RECORD_TEST}, streamsan_now(), phase, flags};
    streamsan_emit(&record.head, sizeof record, strings, size);
}

static void send_pytest_test(const char *value) {
    static const char *const suffixes[] = {
        [TEST_BODY] = " (call)", [TEST_SETUP] = " (setup)", [TEST_TEARDOWN] = " (teardown)"};
    char *name = alloc_string(value);
    enum test_phase phase = TEST_BODY;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (ends_with(value, suffixes[i])) {
            phase = (enum test_phase)i;
            name[strlen(name) - strlen(suffixes[i])] = '\0';
        }
    }
    is_tearing_down = phase == TEST_TEARDOWN;
    send_test(name, strlen(name) + 1, runner == getpid() ? phase : TEST_OF_PARENT, 0);
    free(name);
}

HOOK(int, setenv, (const char *name, const char *value, int overwrite)) {
    int status = next_setenv()(name, value, overwrite);
    if (status == 0 && overwrite && strcmp(name, pytest_variable) == 0) {
        runner = getpid();
        if (streamsan_active())
            send_pytest_test(value);
    }
    return status;
}

// At any other time it is the test that clears its environment.
HOOK(int, unsetenv, (const char *name)) {
    int status = next_unsetenv()(name);
    if (status == 0 && is_tearing_down && streamsan_active() && strcmp(name, pytest_variable) == 0)
        send_pytest_test("");
    return status;
}

// Returns the size, and adds a zero.
static size_t read_about(pid_t process, const char *what, char *out, size_t capacity) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", process, what);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, out, capacity - 1);
    if (file >= 0)
        close(file);
    out[size > 0 ? size : 0] = '\0';
    return size > 0 ? (size_t)size : 0;
}

// The process that ctest started, which is this one or an ancestor; or 0.
static pid_t find_child_of_ctest(void) {
    pid_t child = getpid(), parent = getppid();
    for (unsigned left = ANCESTORS_MAX; left && parent > 0; left--) {
        char status[512]; // "PID (NAME) STATE PARENT ..."
        read_about(parent, "stat", status, sizeof status);
        const char *name_end = strrchr(status, ')');
        if (strstr(status, " (ctest) "))
            return child;
        child = parent;
        parent = name_end && strlen(name_end) > strlen(") S ") ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10) : 0;
    }
    return 0;
}

static void send_test_of_ctest(void) {
    static char strings[PATH_MAX + COMMAND_MAX];
    char link[64];
    pid_t test = find_child_of_ctest();
    snprintf(link, sizeof link, "/proc/%d/cwd", test);
    ssize_t length = test ? readlink(link, strings, PATH_MAX - 1) : 0;
    size_t command = length > 0 ? read_about(test, "cmdline", strings + length + 1, COMMAND_MAX) : 0;
    if (command)
        send_test(strings, (size_t)length + 1 + command + 1, TEST_BODY, TEST_OF_CTEST);
}

static void send_current_test(void) {
    const char *value = getenv(pytest_variable);
    if (value)
        send_pytest_test(value);
    else if (getenv(ctest_variable))
        send_test_of_ctest();
}

__attribute__((constructor)) static void watch_for_start(void) {
    static struct shim_listener listener = {.started = send_current_test};
    shim_listen(&listener);
}
