// cxx_target CASE: functions with C++ names, and exceptions that pass through them.
#include <stdexcept>

#include "cli/codelets/target.h"

static volatile int one = 1;

struct Guard {
    const char *text;
    ~Guard() {
        mark(text);
    }
};

NOT_INLINED void thrower() {
    Guard guard{"thrower's destructor"};
    if (one)
        throw std::runtime_error("thrown");
}

NOT_INLINED void passer() {
    thrower();
    mark("not reached");
}

NOT_INLINED void cleaner() {
    Guard guard{"cleaner's destructor"};
    passer();
}

static NOT_INLINED void catch_from(void (*function)()) {
    int kept = one + 1;
    try {
        function();
    } catch (const std::exception &error) {
        mark(error.what());
    }
    REQUIRE(kept == 2);
}

namespace app {
NOT_INLINED void scale(float *) {
    mark("pointer");
}
NOT_INLINED void scale(float, int) {
    mark("values");
}
template <class Item> NOT_INLINED const Item *step(const Item *item) {
    mark("template");
    return item;
}
namespace {
struct Task {
    NOT_INLINED void operator()() const {
        mark("operator");
    }
};
} // namespace
} // namespace app

int main(int argc, char **argv) {
    REQUIRE(argc > 1 && streamsan_start());
    if (strcmp(argv[1], "catch-in-caller") == 0)
        catch_from(thrower);
    if (strcmp(argv[1], "catch-further-out") == 0)
        catch_from(cleaner);
    if (strcmp(argv[1], "names") == 0) {
        app::scale(nullptr);
        app::scale(1, 2);
        app::step(&argc);
        app::Task()();
    }
}
