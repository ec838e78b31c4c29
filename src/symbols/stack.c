#include "symbols/stack.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "protocol/closed_libraries.h"
#include "symbols/names.h"
#include "symbols/packages.h"
#include "symbols/sources.h"
#include "trace/schema.h"
#include "trace/script_frames.h"

// A site spans a few frames, to tell apart the callers of a wrapper. Without lines it needs more, since the first
// several may be a stripped runtime's.
enum { SITE_FRAMES = 4, SITE_FRAMES_WITHOUT_LINES = 10 };

static const char *const system_sources[] = {
    "/usr/include/*",
    "/usr/lib/*",
    "*/include/c++/*",
    "*/cuda*/include/*",
    "*/targets/*-linux/include/*",
    "*/cccl/*",
    "*/include/thrust/*",
    "*/include/cub/*",
    "*/include/crt/*",
    "*/cuda_runtime.h",
    "*.cudafe1.*",
    NULL,
};
static const char *const system_modules[] = {
    "libc.so*",  "libc-*",   "libpthread*", "libstdc++*", "libgcc_s*",
    "ld-linux*", "libasan*", "libffi*",     "libgomp*",   NULL,
};
// These make CUDA calls for their own ends. The first kind also keep streams and memory to themselves; the second make
// them for their user.
static const char *const closed_libraries[] = {
    CLOSED_COMPUTE_LIBRARIES, "libtensorflow*", "libonnxruntime*", "*xla_cuda*", NULL,
};
static const char *const frameworks[] = {
    "libstarpu*", "libtorch*",    "libc10*",      "libjax*",          "_jax.*", "cuda_plugin_extension*",
    "libmpi*",    "libopen-pal*", "libuc[mpst]*", "runtime.cpython*", NULL,
};
// Installed packages, the standard library, and what PyTorch generates.
static const char *const python_libraries[] = {
    "*site-packages/*", "*dist-packages/*",   "*lib/python3*/*",  "*lib64/python3*/*",
    "<frozen *",        "*torchinductor_*/*", "<eval_with_key>*", NULL,
};
// An interpreter that was built on this machine has its source at hand, like the user's own code.
static const char *const interpreter_modules[] = {"python*", "libpython*", "_ctypes.*", "_cffi_backend.*", NULL};

static bool matches(const char *name, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static bool in_known_library(const struct frame *frame) {
    return matches(frame->module, closed_libraries) || matches(frame->module, frameworks);
}

bool is_system_source(const char *path) {
    return matches(path, system_sources);
}

static char *identifier_of(const struct frame *frame) {
    struct name_part name = name_identifier(frame->function);
    return alloc_format("%.*s", name.length, name.start);
}

static bool in_template_library(const struct frame *frame) {
    const char *name = name_qualified(frame->function).start;
    return starts_with(name, "thrust::") || starts_with(name, "cub::");
}

static bool is_python(const struct frame *frame) {
    return strcmp(frame->module, PYTHON_MODULE) == 0;
}

// Packages make functions from text, as PyTorch does its kernels' launchers. The top level may be `python -c`.
static bool is_generated_function(const struct frame *frame) {
    return strcmp(frame->file, "<string>") == 0 && strcmp(frame->function, "<module>") != 0;
}

static bool is_library(const struct frame *frame) {
    if (is_python(frame))
        return matches(frame->file, python_libraries) || is_generated_function(frame);
    return matches(frame->module, system_modules) || in_known_library(frame) || is_system_source(frame->file) ||
           in_template_library(frame) || starts_with(name_qualified(frame->function).start, "std::");
}

bool frame_is_users(const struct frame *frame) {
    return frame->place.line && !is_library(frame);
}

static bool is_runtime_function(const struct frame *frame) {
    const char *name = name_qualified(frame->function).start;
    name += strspn(name, "_");
    return starts_with(name, "cuda") && isupper((unsigned char)name[4]) && !frame_is_users(frame);
}

static char *runtime_call_of(const struct frame *frame) {
    char *name = identifier_of(frame);
    size_t skipped = strspn(name, "_"), length = strcspn(name + skipped, "_");
    memmove(name, name + skipped, length);
    name[length] = '\0';
    return name;
}

// The runtime's internal frames come first, then its public function, then any inline wrappers of that.
static size_t skip_runtime(struct stack *stack) {
    const struct frame *frames = stack->frames.items;
    size_t at = 0, count = stack->frames.count;
    while (at < count && !frame_is_users(&frames[at]) && !is_runtime_function(&frames[at]))
        at++;
    if (at == count || !is_runtime_function(&frames[at])) {
        for (at = 0; at < count && starts_with(frames[at].module, "libcudart");)
            at++;
        return at;
    }
    while (at + 1 < count && is_runtime_function(&frames[at + 1]))
        at++;
    stack->runtime_call = runtime_call_of(&frames[at]);
    return at + 1;
}

static size_t skip_launch_stubs(const struct stack *stack, size_t at, const char *kernel) {
    size_t start = at;
    while (at < stack->frames.count && strstr(stack->frames.items[at].function, "__device_stub_"))
        at++;
    if (!kernel || at == stack->frames.count)
        return at;
    const char *function = stack->frames.items[at].function;
    struct name_part own = name_identifier(function), launched = name_identifier(kernel);
    bool same_name = own.length == launched.length && strncmp(own.start, launched.start, (size_t)own.length) == 0;
    return at + (strcmp(function, kernel) == 0 || (at > start && same_name));
}

static size_t first_user_frame(const struct stack *stack, size_t start) {
    for (size_t at = start; at < stack->frames.count; at++) {
        const struct frame *frame = &stack->frames.items[at];
        // An interpreter's frames say less than those of the library that it called.
        if (starts_with(frame->module, "python") || starts_with(frame->module, "libpython"))
            break;
        if (!is_library(frame) && strcmp(frame->function, "_start") != 0)
            return at;
    }
    return start;
}

static void note_closed_libraries(struct stack *stack, size_t start) {
    for (size_t at = start; at < stack->frames.count; at++) {
        for (unsigned index = 0; closed_libraries[index]; index++) {
            if (fnmatch(closed_libraries[index], stack->frames.items[at].module, 0) == 0) {
                stack->closed_caller |= at == start ? 1U << index : 0;
                stack->closed_callers |= 1U << index;
            }
        }
    }
}

// A program may have wrappers with such names too, which are then the user's.
static void note_library_call(struct stack *stack, size_t start) {
    static const char *const starts[] = {CLOSED_FUNCTION_STARTS};
    const struct frame *outermost = NULL;
    for (const struct frame *frame = stack->frames.items + start; frame < stack->frames.items + stack->frames.count;
         frame++) {
        bool is_plain_name = !strpbrk(frame->function, "(:") && !frame_is_users(frame);
        for (size_t i = 0; is_plain_name && i < COUNT_OF(starts); i++)
            if (starts_with(frame->function, starts[i]))
                outermost = frame;
    }
    stack->library_call = outermost ? identifier_of(outermost) : NULL;
}

static void note_library(struct stack *stack, size_t start) {
    for (size_t at = start; at < stack->frames.count && (at == start || at < stack->first) && !stack->library; at++) {
        const struct frame *frame = &stack->frames.items[at];
        if (starts_with(frame->module, "runtime.cpython")) // CuPy's bindings, or NVIDIA's
            stack->library = alloc_string("a Python package");
        else if (in_known_library(frame))
            stack->library = alloc_format("%.*s", (int)strcspn(frame->module, "."), frame->module);
        else if (in_template_library(frame))
            stack->library = alloc_string("Thrust or CUB");
    }
    if (stack->library && stack->first > start && stack->frames.items[stack->first - 1].function[0])
        stack->entry = identifier_of(&stack->frames.items[stack->first - 1]);
}

static uint64_t hash_frame(uint64_t hash, const struct frame *frame) {
    struct name_part name = name_identifier(frame->function);
    hash = hash_bytes(hash, name.start, (size_t)name.length);
    if (!frame->place.line)
        return hash_word(name.length ? hash : hash_string(hash, frame->module), frame->place.offset);
    hash = hash_string(hash, path_basename(frame->file));
    if (frame->text[0])
        return hash_word(hash_word(hash, source_code_hash(frame->text, frame->file)), frame->place.twins);
    return hash_word(hash, frame->place.line - frame->place.function_line);
}

static uint64_t site_of(const struct stack *stack) {
    uint64_t hash = 0;
    bool has_lines = stack_top(stack) && frame_is_users(stack_top(stack));
    size_t left = has_lines ? SITE_FRAMES : SITE_FRAMES_WITHOUT_LINES;
    for (size_t at = stack->first; at < stack->end && left; at++) {
        const struct frame *frame = &stack->frames.items[at];
        bool recursion = at > stack->first && frame->place.line && strcmp(frame->function, frame[-1].function) == 0;
        if ((!has_lines || frame_is_users(frame)) && !recursion) {
            hash = hash_frame(hash, frame);
            left--;
        }
    }
    return hash;
}

static void add_outer_range(struct stack *stack, const char *name) {
    char *inner = stack->ranges;
    stack->ranges = inner ? alloc_format("%s/%s", name, inner) : alloc_string(name);
    free(inner);
}

// The stack gets the native frames, and the names of the ranges.
static void read_frames(struct stack *stack, const struct record *record, frame_list *python) {
    const struct frames_record *frames = alloc_copy(record, record->size);
    const struct frame_item *items = RECORD_ITEMS(frames);
    struct strings strings = record_strings(&frames->head);
    stack->record = (struct record *)frames;
    for (uint32_t i = 0; i < frames->count; i++) {
        struct frame frame = {.function = name_demangle(strings_next(&strings)), .place = items[i]};
        frame.file = strings_next(&strings);
        frame.module = strings_next(&strings);
        frame.text = strings_next(&strings);
        if (strcmp(frame.module, NVTX_MODULE) == 0) {
            add_outer_range(stack, frame.function);
            free(frame.function);
        } else if (is_python(&frame)) {
            ARRAY_PUSH(*python, frame);
        } else {
            ARRAY_PUSH(stack->frames, frame);
        }
    }
}

// What starts a process or a thread is of no interest.
static size_t end_of_interest(const struct stack *stack) {
    size_t end = stack->frames.count;
    for (; end > stack->first + 1; end--) {
        const struct frame *frame = &stack->frames.items[end - 1];
        bool starts_process = end == stack->frames.count && end > 1 && matches(frame[-1].module, system_modules);
        if (!starts_process && !matches(frame->module, system_modules) && !is_system_source(frame->file))
            break;
    }
    return end;
}

static bool is_interpreter(const struct frame *frame) {
    return matches(frame->module, interpreter_modules) || starts_with(frame->function, "_PyEval_");
}

// Of the native frames, only those of the user's own extension say more than the Python line. Packages often ship
// with line tables too, but not with their source.
static void keep_extension_frames(struct stack *stack) {
    size_t kept = 0;
    bool called_by_python = true;
    for (size_t at = 0; at < stack->frames.count; at++) {
        struct frame *frame = &stack->frames.items[at];
        called_by_python &= at < stack->first || !is_interpreter(frame);
        if (at >= stack->first && called_by_python && frame_is_users(frame) && frame->text[0])
            stack->frames.items[kept++] = *frame;
        else
            free(frame->function);
    }
    stack->frames.count = kept;
}

static void continue_in_python(struct stack *stack, const frame_list *python) {
    keep_extension_frames(stack);
    if (!stack->frames.count) {
        free(stack->entry); // it was called by the package's glue, not by the line that is shown
        stack->entry = NULL;
    }
    ARRAY_EACH (frame, *python)
        ARRAY_PUSH(stack->frames, *frame);
    stack->first = 0;
    stack->end = stack->frames.count;
    while (stack->first < stack->end && !frame_is_users(&stack->frames.items[stack->first]))
        stack->first++;
    if (stack->first == stack->end)
        stack->first = 0;
}

struct stack *stack_create(const struct record *record, const char *kernel) {
    struct stack *stack = NEW(struct stack);
    stack->references = 1;
    frame_list python = {0};
    if (record)
        read_frames(stack, record, &python);
    size_t caller = skip_launch_stubs(stack, skip_runtime(stack), kernel);
    stack->first = first_user_frame(stack, caller);
    stack->end = end_of_interest(stack);
    note_library(stack, caller);
    note_closed_libraries(stack, caller);
    note_library_call(stack, caller);
    stack->pool = packages_pool_in(&stack->frames);
    stack->poller = packages_poller_in(&stack->frames);
    stack->package = packages_find(&stack->frames, &python);
    if (python.count)
        continue_in_python(stack, &python);
    ARRAY_FREE(python);
    stack->site = site_of(stack);
    return stack;
}

struct stack *stack_keep(struct stack *stack) {
    stack->references++;
    return stack;
}

void stack_release(struct stack *stack) {
    if (!stack || --stack->references)
        return;
    ARRAY_EACH (frame, stack->frames)
        free(frame->function);
    ARRAY_FREE(stack->frames);
    free(stack->record);
    free(stack->runtime_call);
    free(stack->entry);
    free(stack->library_call);
    free(stack->library);
    free(stack->ranges);
    free(stack);
}
