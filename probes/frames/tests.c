// Tells the command which test the process runs, from what its runner puts in the environment.
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "runtime/interpose.h"

enum { TEST_NAME_MAX = 2048 };

// pytest sets this to the node id and the phase, as in "test_a.py::test_b[1] (setup)", and children inherit it.
static const char pytest_variable[] = "PYTEST_CURRENT_TEST";
// ctest sets this for every test, but nothing that names one.
static const char ctest_variable[] = "CTEST_INTERACTIVE_DEBUG_MODE";

static void send_test(const char *name, enum test_phase phase, uint32_t flags) {
    struct test_record record = {{.type = RECORD_TEST}, streamsan_now(), phase, flags};
    streamsan_emit(&record.head, sizeof record, name, strlen(name) + 1);
}

static void send_pytest_test(const char *value) {
    static const char *const suffixes[] = {
        [TEST_BODY] = " (call)", [TEST_SETUP] = " (setup)", [TEST_TEARDOWN] = " (teardown)"};
    char name[TEST_NAME_MAX] = "";
    size_t length = strlen(value);
    enum test_phase phase = TEST_BODY;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (ends_with(value, suffixes[i])) {
            phase = (enum test_phase)i;
            length -= strlen(suffixes[i]);
        }
    }
    memcpy(name, value, length < sizeof name ? length : sizeof name - 1);
    send_test(name, phase, 0);
}

HOOK(int, setenv, (const char *name, const char *value, int overwrite)) {
    int status = next_setenv()(name, value, overwrite);
    if (status == 0 && overwrite && streamsan_active() && strcmp(name, pytest_variable) == 0)
        send_pytest_test(value);
    return status;
}

HOOK(int, unsetenv, (const char *name)) {
    int status = next_unsetenv()(name);
    if (status == 0 && streamsan_active() && strcmp(name, pytest_variable) == 0)
        send_pytest_test("");
    return status;
}

static void send_current_test(void) {
    char directory[PATH_MAX];
    const char *value = getenv(pytest_variable);
    if (value)
        send_pytest_test(value);
    else if (getenv(ctest_variable) && getcwd(directory, sizeof directory))
        send_test(directory, TEST_BODY, TEST_OF_CTEST);
}

__attribute__((constructor)) static void watch_for_start(void) {
    static struct shim_listener listener = {.started = send_current_test};
    shim_listen(&listener);
}
