#include "checks/wording.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "checks/blind_spots.h"
#include "symbols/names.h"

__attribute__((format(printf, 1, 2))) static struct phrase phrase_of(const char *format, ...) {
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase phrase_stream(const struct process *process, struct stream_label stream) {
    const struct process_identity *peer = stream.number ? process_peer(process, stream.process) : NULL;
    struct phrase device = stream.device ? phrase_of(" of device %u", stream.device) : phrase_of("%s", "");
    if (peer)
        device = phrase_of("%s of process %d", device.text, peer->pid);
    if (stream.kind == STREAM_LEGACY)
        return phrase_of("the legacy default stream%s", device.text);
    if (stream.kind == STREAM_PER_THREAD)
        return phrase_of("thread %" PRIu32 "'s default stream%s", (uint32_t)stream.thread, device.text);
    return phrase_of("stream %" PRIu32 "%s", stream.number, device.text);
}

char *describe_stream(const struct process *process, struct stream_label stream) {
    const char *name = process_peer(process, stream.process) ? NULL : process_stream_name(process, stream.number);
    struct text text = {0};
    text_add(&text, "%s", phrase_stream(process, stream).text);
    if (name)
        text_add(&text, " \"%s\"", name);
    text_add(&text, "%s", stream.kind == STREAM_UNTIED ? " (non-blocking)" : "");
    return text_take(&text);
}

struct phrase phrase_size(uint64_t bytes) {
    struct text text = {0};
    text_add_size(&text, bytes);
    struct phrase phrase = phrase_of("%s", text.chars);
    free(text.chars);
    return phrase;
}

char *describe_call(const char *name, const struct stack *stack) {
    if (!starts_with(name, "cu"))
        return alloc_string(name);
    return stack->runtime_call ? alloc_string(stack->runtime_call)
                               : alloc_format("%.*s", (int)strcspn(name, "_"), name);
}

struct phrase phrase_call(struct checks *checks, const struct call *call) {
    const char *name = process_call_name(checks->process, call);
    char *text = describe_call(name ? name : "an unknown call", process_stack(checks->process, call->stack, NULL));
    struct phrase phrase = phrase_of("%s", text);
    free(text);
    return phrase;
}

// A library's frame without a line is nowhere that the user could go, so the call is named instead.
static struct phrase lineless_place_of(const struct stack *stack, const struct frame *top) {
    enum { LONGEST_NAME = 60 };
    struct name_part name = name_qualified(top->function[0] ? top->function : top->module);
    if (name.length > LONGEST_NAME)
        name = name_identifier(top->function);
    if (!frame_is_library(top))
        return phrase_of("%.*s+%#" PRIx64, name.length, name.start, top->place.offset);
    if (stack->backward_node)
        return phrase_of("the backward node %s", stack->backward_node);
    if (stack->library_call)
        return phrase_of("the call of %s", stack->library_call);
    return phrase_of("the call in %.*s", name.length, name.start);
}

static struct phrase place_of(const struct stack *stack, const struct frame *top, const char *known_file) {
    if (!top)
        return phrase_of("an unknown place");
    if (!top->place.line)
        return lineless_place_of(stack, top);
    struct phrase node =
        stack->backward_node && top->thread ? phrase_of(" (%s)", stack->backward_node) : (struct phrase){""};
    if (known_file && strcmp(known_file, top->file) == 0)
        return phrase_of("line %" PRIu32 "%s", top->place.line, node.text);
    return phrase_of("%s:%" PRIu32 "%s", path_basename(top->file), top->place.line, node.text);
}

// Two calls through one wrapper are told apart by the first of their callers that differs.
static const struct frame *telling_frame(const struct stack *stack, const struct finding *finding) {
    size_t start = finding_start_in(finding, stack), telling = start;
    ARRAY_EACH (citation, finding->citations) {
        const struct stack *other = citation->stack;
        size_t at = start, beside = finding_start_in(finding, other);
        while (at < stack->end && beside < other->end &&
               frames_share_line(stack_frame(stack, at), stack_frame(other, beside)))
            at++, beside++;
        const struct frame *frame = beside < other->end ? stack_frame(stack, at) : NULL;
        if (frame && at > telling && (frame_is_users(frame) || frame_is_packages(frame)))
            telling = at;
    }
    return stack_frame(stack, telling);
}

// "line 51" is of the first citation's file. Where a package's lines are shown, there is more than one to think of.
struct phrase phrase_place(struct checks *checks, const struct finding *finding, const struct call *call) {
    const struct stack *stack = process_stack(checks->process, call->stack, NULL);
    const struct frame *first =
        finding && finding->citations.count ? citation_top(finding, finding->citations.items) : NULL;
    if (!first)
        return place_of(stack, stack_frame(stack, stack->first), NULL);
    return place_of(stack, telling_frame(stack, finding), frame_is_users(first) ? first->file : NULL);
}

void name_places(struct finding *finding) {
    ARRAY_EACH (citation, finding->citations)
        if (citation->access)
            citation->place =
                alloc_string(place_of(citation->stack, telling_frame(citation->stack, finding), NULL).text);
}

static bool is_cpu(struct checks *checks, const struct operation *operation) {
    const char *name = process_call_name(checks->process, &operation->call);
    return name && strcmp(name, "CPU") == 0;
}

struct phrase phrase_noun(struct checks *checks, const struct operation *operation) {
    static const char *const nouns[] = {
        [OPERATION_KERNEL] = "kernel",
        [OPERATION_COPY] = "copy",
        [OPERATION_FILL] = "memset",
        [OPERATION_HOST_FUNCTION] = "host function",
        [OPERATION_VALUE_WAIT] = "wait for a value",
        [OPERATION_VALUE_WRITE] = "write of a value",
        [OPERATION_ALLOC] = "stream-ordered allocation",
        [OPERATION_FREE] = "free",
    };
    if (operation->kind == OPERATION_HOST)
        return is_cpu(checks, operation) ? phrase_of("the CPU") : phrase_call(checks, &operation->call);
    return phrase_of("a %s%s", operation->run->number ? "graph's " : "", nouns[operation->kind]);
}

struct phrase phrase_other(struct checks *checks, const struct operation *operation, const struct operation *first) {
    struct phrase noun = phrase_noun(checks, operation);
    bool alike = starts_with(noun.text, "a ") && strcmp(noun.text, phrase_noun(checks, first).text) == 0;
    return alike && !operation->run->number ? phrase_of("another %s", noun.text + 2)
           : alike                          ? phrase_of("another %s", noun.text + strlen("a graph's "))
                                            : noun;
}

static struct citation *cite(struct checks *checks, struct finding *finding, struct text *role, const struct call *call,
                             const struct stream_label *stream, const char *operand) {
    struct citation citation = {.call = alloc_string(phrase_call(checks, call).text),
                                .operand = operand ? alloc_string(operand) : NULL,
                                .source = *call,
                                .peer = call->name ? process_peer(checks->process, call_process(call)) : NULL,
                                .stack = stack_keep(process_stack(checks->process, call->stack, NULL))};
    if (citation.stack->entry && !operand)
        text_add(role, " inside %s", citation.stack->entry);
    if (stream && stream->number) {
        citation.stream = describe_stream(checks->process, *stream);
        text_add(role, " on %s", citation.stream);
    }
    citation.role = text_take(role);
    ARRAY_PUSH(finding->citations, citation);
    return &finding->citations.items[finding->citations.count - 1];
}

void cite_call(struct checks *checks, struct finding *finding, const char *what, const struct call *call,
               const struct stream_label *stream) {
    struct text role = {0};
    text_add(&role, "%s by %s", what, phrase_call(checks, call).text);
    cite(checks, finding, &role, call, stream, NULL);
}

// Template libraries give kernels names of thousands of characters.
static void add_kernel_name(struct text *text, const struct kernel *kernel) {
    enum { LONGEST_SHOWN = 100 };
    const char *name = kernel->name && *kernel->name ? kernel->name : "(unnamed)";
    struct name_part qualified = name_qualified(name), identifier = name_identifier(name);
    if (strlen(qualified.start) <= LONGEST_SHOWN)
        text_add(text, "%s", qualified.start);
    else if (qualified.length <= LONGEST_SHOWN)
        text_add(text, "%.*s", qualified.length, qualified.start);
    else
        text_add(text, "%.*s<...>", (int)(identifier.start + identifier.length - qualified.start), qualified.start);
}

static const char *participle_of(const struct access *access) {
    static const char *const exact[] = {"read", "written", "updated atomically"};
    static const char *const guessed[] = {"perhaps read", "perhaps written", "perhaps updated atomically"};
    return access->direction_unknown ? "perhaps read or written"
                                     : (access->certainty == CERTAINTY_EXACT ? exact : guessed)[access->mode];
}

const char *operand_name(struct checks *checks, const struct access *access) {
    return access && access->operand ? process_name(checks->process, access->operand) : NULL;
}

static void add_subject(struct checks *checks, struct text *role, const struct operation *operation,
                        const struct access *access) {
    if (operation->kernel) {
        text_add(role, "kernel ");
        add_kernel_name(role, operation->kernel);
    } else if (operation->kind == OPERATION_HOST) {
        text_add(role, "%s", phrase_noun(checks, operation).text);
    } else {
        text_add(role, "%s", phrase_call(checks, &operation->call).text);
    }
    size_t plain = role->length;
    if (operand_name(checks, access))
        text_add(role, ", %s", operand_name(checks, access));
    else if (operation->kernel && access && access->argument >= 0)
        text_add(role, ", argument %d", access->argument + 1);
    text_add(role, "%s", role->length > plain && operation->stream.number ? "," : "");
}

static void cite_without_launch(struct checks *checks, struct finding *finding, const char *what,
                                const struct operation *operation, const struct access *access) {
    static const char *const modes[] = {"read", "write", "atomic"};
    static const char *const evidence[] = {"api", "ptx", "measured", "argument", "sass", "library"};
    struct text role = {0};
    process_stack(checks->process, operation->call.stack, operation->kernel);
    text_add(&role, "%s by ", what ? what : participle_of(access));
    add_subject(checks, &role, operation, access);
    bool is_node = operation->run->number && operation->call.began != operation->run->call.began;
    if (is_node)
        text_add(&role, " in a graph");
    struct citation *citation =
        cite(checks, finding, &role, &operation->call, &operation->stream, operand_name(checks, access));
    citation->kernel = operation->kernel && operation->kernel->name ? alloc_string(operation->kernel->name) : NULL;
    finding->guessed |= access && access->certainty != CERTAINTY_EXACT && operation->kernel;
    if (access) {
        citation->access = modes[access->mode];
        citation->evidence = evidence[access->evidence];
        citation->kernel_file = access->file && access->line ? alloc_string(access->file) : NULL;
        citation->kernel_line = access->line;
    }
}

static void cite_launch(struct checks *checks, struct finding *finding, const struct operation *operation) {
    if (operation->run->number && operation->call.began != operation->run->call.began)
        cite_call(checks, finding, phrase_of("launch %" PRIu64 " of that graph", operation->run->number).text,
                  &operation->run->call, &operation->stream);
}

void cite_operation(struct checks *checks, struct finding *finding, const char *what, const struct operation *operation,
                    const struct access *access) {
    cite_without_launch(checks, finding, what, operation, access);
    cite_launch(checks, finding, operation);
}

void add_allocation(struct checks *checks, const struct finding *finding, struct text *text,
                    const struct allocation *allocation) {
    static const char *const kinds[] = {
        [MEMORY_PAGEABLE] = "pageable memory", [MEMORY_DEVICE] = "device memory",
        [MEMORY_PINNED] = "pinned memory",     [MEMORY_REGISTERED] = "registered host memory",
        [MEMORY_MANAGED] = "managed memory",   [MEMORY_POOL] = "stream-ordered memory",
        [MEMORY_VIRTUAL] = "virtual memory",   [MEMORY_GRAPH] = "graph memory",
        [MEMORY_ARRAY] = "a CUDA array",       [MEMORY_IMPORTED] = "imported memory",
        [MEMORY_VARIABLE] = "a variable",      [MEMORY_ALIAS] = "host memory",
        [MEMORY_BLOCK] = "a pool's memory",    [MEMORY_TEXTURE] = "a texture object",
        [MEMORY_SURFACE] = "a surface object", [MEMORY_UNSEEN] = "pageable or untracked memory",
    };
    if (allocation->name) {
        char *name = name_demangle(allocation->name);
        text_add(text, "the variable %s", name);
        free(name);
        return;
    }
    if (allocation->size)
        text_add(text, "%s of ", phrase_size(allocation->size).text);
    text_add(text, "%s", kinds[allocation->kind]);
    const char *verb = allocation->kind == MEMORY_REGISTERED ? "registered"
                       : allocation->kind == MEMORY_VIRTUAL  ? "mapped"
                       : allocation->kind == MEMORY_IMPORTED ? "opened"
                       : allocation->size                    ? "allocated"
                                                             : "created";
    const struct frame *top = finding->citations.count ? citation_top(finding, finding->citations.items) : NULL;
    bool in_package = top && frame_is_packages(top);
    if (allocation->call.stack)
        text_add(text, " %s at %s", verb, phrase_place(checks, in_package ? finding : NULL, &allocation->call).text);
}

void add_owner(struct checks *checks, const struct finding *finding, struct text *text, const struct access *access) {
    add_allocation(checks, finding, text, access_owner(access));
    if (access->block && !access->block->call.stack) {
        text_add(text, ", cut from ");
        add_allocation(checks, finding, text, access->allocation);
    }
}

uint64_t shared_size(const struct conflict *conflict) {
    const struct region *a = &conflict->earlier.access.region, *b = &conflict->later.access.region;
    // The guard sees where a load or store starts, and not how wide it is.
    bool by_cpu = conflict->later.operation->kind == OPERATION_HOST && b->width == 1;
    bool of_workspace = conflict->earlier.access.workspace || conflict->later.access.workspace;
    if (conflict->earlier.access.open || conflict->later.access.open || by_cpu || of_workspace)
        return 0;
    if (region_is_contiguous(a) && region_is_contiguous(b))
        return (region_end(a) < region_end(b) ? region_end(a) : region_end(b)) - conflict->shared;
    return region_covers(a, b) ? region_byte_count(b) : region_covers(b, a) ? region_byte_count(a) : 0;
}

void cite_race(struct checks *checks, struct finding *finding, const struct conflict *conflict) {
    const struct operation_access *earlier = &conflict->earlier, *later = &conflict->later;
    const struct allocation *allocation = access_owner(&later->access);
    cite_without_launch(checks, finding, NULL, earlier->operation, &earlier->access);
    if (!operation_same_run(earlier->operation, later->operation))
        cite_launch(checks, finding, earlier->operation);
    cite_operation(checks, finding, NULL, later->operation, &later->access);
    finding->primary = finding->citations.count - 1;

    struct text memory = {0};
    uint64_t address = allocation_address_of(later->access.allocation, conflict->shared);
    uint64_t offset = address - allocation_address(allocation), size = shared_size(conflict);
    bool contiguous = region_is_contiguous(&earlier->access.region) && region_is_contiguous(&later->access.region);
    if (allocation->kind == MEMORY_ARRAY || allocation->kind == MEMORY_UNSEEN)
        text_add(&memory, "in ");
    else if (size && contiguous)
        text_add(&memory, "bytes %" PRIu64 "..%" PRIu64 " of ", offset, offset + size - 1);
    else
        text_add(&memory, "byte %" PRIu64 ", and perhaps more, of ", offset);
    add_owner(checks, finding, &memory, &later->access);
    if (!operation_same_process(earlier->operation, later->operation))
        text_add(&memory, ", which the two processes share");
    else if (earlier->access.allocation != later->access.allocation)
        text_add(&memory, ", which the first reaches through its other mapping, made at %s",
                 phrase_place(checks, NULL, &earlier->access.allocation->call).text);
    finding->memory = text_take(&memory);
}

void set_why(struct finding *finding, struct text *why, const char *doubt, enum shortfall unmeasured) {
    if (doubt)
        text_add(why, "%s%s", why->length ? ". " : "", doubt);
    if (unmeasured != SHORTFALL_NONE)
        text_add(why, ": %s", shortfall_text(unmeasured));
    finding->why = text_take(why);
}

void offer_first(struct finding *finding, char *remedy) {
    char *both = alloc_format("%s; or %s", remedy, finding->fix);
    free(remedy);
    free(finding->fix);
    finding->fix = both;
}
