// A library for c_target to load, with a static function that its constructor already calls.
#include "cli/codelets/target.h"

void plugin_run(void);

static NOT_INLINED void plugin_step(const char *when) {
    mark(when);
}

__attribute__((constructor)) static void set_up(void) {
    plugin_step("constructor");
}

void plugin_run(void) {
    plugin_step("run");
}
