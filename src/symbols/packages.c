#include "symbols/packages.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "protocol/pollers.h"
#include "symbols/names.h"

// CuPy's extension modules have plain names.
static const struct {
    const char *module, *file;
    enum package package;
} marks[] = {
    {"libtorch_python*", "*-packages/torch/*", PACKAGE_PYTORCH},
    {"", "*-packages/triton/*", PACKAGE_PYTORCH},
    {"", "*-packages/numba*/*", PACKAGE_NUMBA},
    {"_kernel.cpython*", "*-packages/cupy/*", PACKAGE_CUPY},
    {"function.cpython*", "*-packages/cupyx/*", PACKAGE_CUPY},
    {"memory.cpython*", "", PACKAGE_CUPY},
    {"_routines_*.cpython*", "", PACKAGE_CUPY},
};

static enum package package_of(const frame_list *frames, bool by_file) {
    ARRAY_EACH (frame, *frames) {
        const char *name = by_file ? frame->file : frame->module;
        for (size_t i = 0; i < COUNT_OF(marks) && *name; i++)
            if (fnmatch(by_file ? marks[i].file : marks[i].module, name, 0) == 0)
                return marks[i].package;
    }
    return PACKAGE_NONE;
}

enum package packages_find(const frame_list *native, const frame_list *python) {
    enum package package = package_of(native, false);
    return package ? package : package_of(python, true);
}

static bool is_in(const struct frame *frame, const char *module, const char *part_of_function) {
    return strstr(frame->function, part_of_function) && fnmatch(module, frame->module, 0) == 0;
}

const char *packages_pool_in(const frame_list *native) {
    static const struct {
        const char *module, *function, *name;
    } pools[] = {
        {"*", "CachingHostAllocator", "PyTorch's pinned memory"},
        {"memory.cpython*", "", "CuPy's"},
        {"pinned_memory.cpython*", "", "CuPy's pinned memory"},
        {"*", "BFCAllocator", "XLA's or TensorFlow's"},
        {"*", "pool_memory_resource", "RMM's"},
        {"*", "arena_memory_resource", "RMM's"},
        {"*", "CachingDeviceAllocator", "CUB's"},
    };
    ARRAY_EACH (frame, *native)
        for (size_t i = 0; i < COUNT_OF(pools); i++)
            if (is_in(frame, pools[i].module, pools[i].function))
                return pools[i].name;
    return NULL;
}

// Above the user's own frame lies only what called the user.
int packages_poller_in(const frame_list *native) {
    ARRAY_EACH (frame, *native) {
        for (size_t i = 0; i < COUNT_OF(incidental_pollers); i++)
            if (is_in(frame, incidental_pollers[i].module, incidental_pollers[i].function))
                return (int)i;
        if (frame_is_users(frame))
            break;
    }
    return -1;
}

// The class of a member function of that name; or NULL. The caller frees it.
static char *class_with(const struct frame *frame, const char *member) {
    struct name_part name = name_qualified(frame->function);
    char *qualified = alloc_format("%.*s", name.length, name.start), *owner = NULL;
    if (ends_with(qualified, member)) {
        qualified[strlen(qualified) - strlen(member)] = '\0';
        owner = frame_identifier(&(struct frame){.function = qualified});
    }
    free(qualified);
    return owner;
}

// A node that is written in Python is named by its Python frames.
char *packages_backward_node_in(const frame_list *frames) {
    ARRAY_EACH (frame, *frames) {
        if (starts_with(frame->function, "torch::autograd::PyNode::apply("))
            break;
        bool is_node = starts_with(frame->function, "torch::autograd::") && strstr(frame->function, "::apply(std::");
        char *node = is_node ? class_with(frame, "::apply") : NULL;
        if (node)
            return node;
    }
    return NULL;
}

// TEST(Suite, Name) defines the class Suite_Name_Test, and TYPED_TEST_P the class Name in gtest_suite_Suite_. Where
// the names have underscores of their own there is no telling them apart, so they stay joined.
static char *test_of_class(const struct frame *frame, char *name) {
    static const char typed[] = "gtest_suite_";
    const char *suite = strstr(frame->function, typed), *suite_end = suite ? strstr(suite, "_::") : NULL;
    if (suite_end) {
        suite += strlen(typed);
        return alloc_format("%.*s.%s", (int)(suite_end - suite), suite, name);
    }
    if (ends_with(name, "_Test"))
        name[strlen(name) - strlen("_Test")] = '\0';
    char *separator = strchr(name, '_');
    if (separator && !strchr(separator + 1, '_'))
        *separator = '.';
    return alloc_string(name);
}

char *packages_test_in(const frame_list *frames) {
    ARRAY_EACH (frame, *frames) {
        char *name = strstr(frame->function, "::TestBody()") ? class_with(frame, "::TestBody") : NULL;
        char *test = name ? test_of_class(frame, name) : NULL;
        free(name);
        if (test)
            return test;
    }
    return NULL;
}
