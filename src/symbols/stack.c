#include "symbols/stack.h"

#include <ctype.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "protocol/closed_libraries.h"
#include "symbols/lead.h"
#include "symbols/names.h"
#include "symbols/packages.h"
#include "trace/schema.h"
#include "trace/script_frames.h"

static bool is_runtime_function(const struct frame *frame) {
    const char *name = name_qualified(frame->function).start;
    name += strspn(name, "_");
    return starts_with(name, "cuda") && isupper((unsigned char)name[4]) && !frame_is_users(frame);
}

static char *runtime_call_of(const struct frame *frame) {
    char *name = frame_identifier(frame);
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
        if (!frame_is_library(frame) && strcmp(frame->function, "_start") != 0)
            return at;
    }
    return start;
}

static void note_closed_libraries(struct stack *stack, size_t start) {
    for (size_t at = start; at < stack->frames.count; at++) {
        stack->closed_callers |= frame_closed_library(&stack->frames.items[at]);
        stack->closed_caller = at == start ? stack->closed_callers : stack->closed_caller;
    }
}

// Returns the index of its caller, or 0 if there is none. A program may have wrappers with such names too, which are
// then the user's.
static size_t note_library_call(struct stack *stack, size_t start) {
    static const char *const starts[] = {CLOSED_FUNCTION_STARTS};
    size_t caller = 0;
    for (size_t at = start; at < stack->frames.count; at++) {
        const struct frame *frame = &stack->frames.items[at];
        bool is_plain_name = !strpbrk(frame->function, "(:") && !frame_is_users(frame);
        for (size_t i = 0; is_plain_name && i < COUNT_OF(starts); i++)
            if (starts_with(frame->function, starts[i]))
                caller = at + 1;
    }
    stack->library_call = caller ? frame_identifier(&stack->frames.items[caller - 1]) : NULL;
    return caller;
}

// A closed library's own frames mean nothing to a reader, and its path may differ from one run to the next.
static void pass_over_closed_frames(struct stack *stack, size_t library_caller) {
    const struct frame *top = stack_frame(stack, stack->first);
    if (!top || frame_is_users(top))
        return;
    size_t at = library_caller > stack->first ? library_caller : stack->first;
    while (at < stack->end && frame_closed_library(&stack->frames.items[at]))
        at++;
    if (at > stack->first && at < stack->end)
        stack->first = first_user_frame(stack, at);
}

static void note_library(struct stack *stack, size_t start) {
    for (size_t at = start; at < stack->frames.count && (at == start || at < stack->first) && !stack->library; at++) {
        const struct frame *frame = &stack->frames.items[at];
        if (starts_with(frame->module, "runtime.cpython")) // CuPy's bindings, or NVIDIA's
            stack->library = alloc_string("a Python package");
        else if (frame_is_in_known_library(frame))
            stack->library = alloc_format("%.*s", (int)strcspn(frame->module, "."), frame->module);
        else if (frame_is_in_template_library(frame))
            stack->library = alloc_string("Thrust or CUB");
    }
    if (stack->library && stack->first > start && stack->frames.items[stack->first - 1].function[0])
        stack->entry = frame_identifier(&stack->frames.items[stack->first - 1]);
}

static void add_outer_range(struct stack *stack, const char *name) {
    char *inner = stack->ranges;
    stack->ranges = inner ? alloc_format("%s/%s", name, inner) : alloc_string(name);
    free(inner);
}

// `frames` gets the calling thread's native frames, and `python` its others.
static void read_frames(struct stack *stack, const struct record *record, frame_list *python) {
    const struct frames_record *frames = alloc_copy(record, record->size);
    const struct frame_item *items = RECORD_ITEMS(frames);
    struct strings strings = record_strings(&frames->head);
    stack->record = (struct record *)frames;
    for (uint32_t i = 0, thread = 0; i < frames->count; i++) {
        const char *function = strings_next(&strings);
        struct frame frame = {.file = strings_next(&strings), .place = items[i], .thread = thread};
        frame.module = strings_next(&strings);
        frame.text = strings_next(&strings);
        if (strcmp(frame.module, NVTX_MODULE) == 0) {
            add_outer_range(stack, function);
        } else if (strcmp(frame.module, WAITING_MODULE) == 0) {
            stack->worker_pool = thread++ ? stack->worker_pool : function;
        } else {
            frame.function = name_demangle(function);
            ARRAY_PUSH(stack->whole, frame);
            frame_list *own = frame_is_python(&frame) ? python : &stack->frames;
            if (!thread)
                ARRAY_PUSH(*own, frame);
        }
    }
}

// What starts a process or a thread is of no interest.
static size_t end_of_interest(const struct stack *stack) {
    size_t end = stack->frames.count;
    for (; end > stack->first + 1; end--) {
        const struct frame *frame = &stack->frames.items[end - 1];
        bool starts_process = end == stack->frames.count && end > 1 && frame_is_in_system_module(frame - 1);
        if (!starts_process && !frame_is_in_system_module(frame) && !is_system_source(frame->file))
            break;
    }
    return end;
}

// Of the native frames, only those of the user's own extension say more than the Python line. Packages often ship
// with line tables too, but not with their source.
static void keep_extension_frames(struct stack *stack) {
    size_t kept = 0;
    bool called_by_python = true;
    for (size_t at = stack->first; at < stack->frames.count; at++) {
        const struct frame *frame = &stack->frames.items[at];
        called_by_python &= !frame_is_interpreter(frame);
        if (called_by_python && frame_is_users(frame) && frame->text[0])
            stack->frames.items[kept++] = *frame;
    }
    stack->frames.count = kept;
}

static void forget_entry(struct stack *stack) {
    free(stack->entry); // it was called by a package's glue, not by the line that is shown
    stack->entry = NULL;
}

static size_t innermost_of_user(const struct stack *stack, size_t start, size_t otherwise) {
    while (start < stack->end && !frame_is_users(&stack->frames.items[start]))
        start++;
    return start < stack->end ? start : otherwise;
}

static void continue_in_python(struct stack *stack, const frame_list *python) {
    keep_extension_frames(stack);
    if (!stack->frames.count)
        forget_entry(stack);
    ARRAY_EACH (frame, *python)
        ARRAY_PUSH(stack->frames, *frame);
    stack->end = stack->frames.count;
    stack->first = innermost_of_user(stack, 0, 0);
}

// A worker's own frames count if they have the user's lines. Under Python, only an extension with its source has.
static void continue_in_waiting_threads(struct stack *stack) {
    size_t own = stack->frames.count, python = 0;
    ARRAY_EACH (frame, stack->whole) {
        if (frame->thread && !python && frame_is_python(frame))
            python = stack->frames.count;
        if (frame->thread)
            ARRAY_PUSH(stack->frames, *frame);
    }
    if (stack->frames.count == own)
        return;
    const struct frame *top = stack_frame(stack, stack->first);
    bool has_own_line = top && frame_is_users(top) && (!python || top->text[0] || frame_is_python(top));
    size_t otherwise = python && !(top && frame_is_python(top)) ? python : stack->first;
    stack->end = python ? stack->frames.count : end_of_interest(stack);
    if (has_own_line)
        return;
    stack->first = innermost_of_user(stack, python ? python : own, otherwise);
    forget_entry(stack);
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
    size_t library_caller = note_library_call(stack, caller);
    stack->pool = packages_pool_in(&stack->frames);
    stack->poller = packages_poller_in(&stack->frames);
    stack->package = packages_find(&stack->frames, &python);
    stack->backward_node = packages_backward_node_in(&stack->whole);
    stack->test = packages_test_in(&stack->whole);
    if (python.count)
        continue_in_python(stack, &python);
    stack->site.former = site_of_frames(&stack->frames, stack->first, stack->end);
    if (!python.count)
        pass_over_closed_frames(stack, library_caller);
    ARRAY_FREE(python);
    continue_in_waiting_threads(stack);
    lead_choose(stack);
    return stack;
}

struct stack *stack_keep(struct stack *stack) {
    stack->references++;
    return stack;
}

void stack_release(struct stack *stack) {
    if (!stack || --stack->references)
        return;
    ARRAY_EACH (frame, stack->whole)
        free(frame->function);
    ARRAY_FREE(stack->whole);
    ARRAY_FREE(stack->frames);
    void *owned[] = {stack->record,        stack->runtime_call, stack->entry,
                     stack->library_call,  stack->library,      stack->ranges,
                     stack->backward_node, stack->test,         stack};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}
