#include "report/finding_text.h"

#include <inttypes.h>

#include "symbols/names.h"

enum {
    FRAMES_SHOWN = 4,
    FRAMES_SHOWN_WITHOUT_LINES = 8,
    PACKAGE_FRAMES_SHOWN = 3,
    FUNCTION_WIDTH = 100,
    TESTS_SHOWN = 3
};

static const char *const severity_colours[] = {"\033[1;36m", "\033[1;33m", "\033[1;31m"};
static const char bold[] = "\033[1m", plain[] = "\033[0m";

static void add_colour(struct text *page, struct text_style style, const char *colour) {
    text_add(page, "%s", style.colour ? colour : "");
}

void text_add_line(struct text *page, const char *prefix, const char *string) {
    if (!string)
        return;
    text_add(page, "%s", prefix);
    text_add_printable(page, string);
    text_add(page, "\n");
}

// The folder that packages are installed in is only in the way, unless everything is asked for.
static const char *shown_file(const struct frame *frame, struct text_style style) {
    static const char folder_end[] = "-packages/";
    const char *folder = frame_is_python(frame) && !style.full_stacks ? strstr(frame->file, folder_end) : NULL;
    return folder && !frame_is_users(frame) ? folder + strlen(folder_end) : frame->file;
}

static void add_frame(struct text *page, struct text_style style, const char *prefix, const struct frame *frame,
                      bool quotes) {
    struct name_part name = name_qualified(frame->function);
    if (name.length > FUNCTION_WIDTH)
        name = name_identifier(frame->function);
    struct text line = {0};
    if (frame->place.line) {
        text_add(&line, "%s:%" PRIu32, shown_file(frame, style), frame->place.line);
        if (name.length)
            text_add(&line, " in %.*s", name.length, name.start);
        if (frame->text[0] && quotes)
            text_add(&line, ":  %s", frame->text);
    } else if (name.length) {
        text_add(&line, "%.*s+%#" PRIx64 " in %s", name.length, name.start, frame->place.offset, frame->module);
    } else {
        text_add(&line, "%s+%#" PRIx64, frame->module[0] ? frame->module : "(unknown)", frame->place.offset);
    }
    for (char *tab = line.chars; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    text_add_line(page, prefix, line.chars);
    free(line.chars);
}

// `above` is the frame that was shown last, or NULL.
static const char *link_to(const struct frame *frame, const struct frame *above) {
    return !above ? "    " : frame->thread != above->thread ? "      awaited at " : "      called from ";
}

static void add_whole_stack(struct text *page, struct text_style style, const struct stack *stack,
                            const struct frame *top) {
    ARRAY_EACH (frame, stack->whole)
        add_frame(page, style, link_to(frame, frame == stack->whole.items ? NULL : frame - 1), frame,
                  top && frame->function == top->function);
}

// The line where the fix belongs, then the nearest of a package's callers, then the user's.
static void add_stack(struct text *page, struct text_style style, const struct stack *stack, size_t start) {
    const struct frame *top = stack_frame(stack, start), *above = NULL;
    size_t left = top && top->place.line ? FRAMES_SHOWN : FRAMES_SHOWN_WITHOUT_LINES,
           packages_left = PACKAGE_FRAMES_SHOWN;
    for (size_t at = start; at < stack->end && left; at++) {
        const struct frame *frame = stack_frame(stack, at);
        bool is_packages =
            at != stack->first && (at < stack->first || !frame_is_users(stack_frame(stack, stack->first)));
        bool is_shown = frame == top || !top->place.line || frame_is_users(frame) ||
                        (is_packages && packages_left && frame_is_packages(frame));
        if (!is_shown)
            continue;
        add_frame(page, style, link_to(frame, above), frame, frame == top || at == stack->first);
        if (at < stack->first)
            packages_left--;
        else
            left--;
        above = frame;
        if (at == start && stack->lead < start)
            add_frame(page, style, "      by way of ", stack_frame(stack, stack->lead), false);
    }
}

static void add_citation(struct text *page, struct text_style style, const struct finding *finding,
                         const struct citation *citation) {
    const struct stack *stack = citation->stack;
    const struct frame *top = citation_top(finding, citation);
    text_add_line(page, "  ", citation->role);
    if (style.full_stacks)
        add_whole_stack(page, style, stack, top);
    else
        add_stack(page, style, stack, finding_start_in(finding, stack));
    if (stack->backward_node)
        text_add_line(page, "    in the backward node ", stack->backward_node);
    else if (top && top->thread)
        text_add_line(page, "    that line waits for a thread of ", stack->worker_pool);
    text_add_line(page, "    in the NVTX range ", stack->ranges);
    if (citation->kernel_file) {
        text_add(page, "    the access is at ");
        text_add_printable(page, citation->kernel_file);
        text_add(page, ":%" PRIu32 "\n", citation->kernel_line);
    }
}

// A call's own test is given only where that says more than the finding's.
static void add_citations_test(struct text *page, struct test_period own, const name_list *tests) {
    static const char *const prefixes[] = {[TEST_BODY] = "    in the test ",
                                           [TEST_SETUP] = "    in a fixture's setup for ",
                                           [TEST_TEARDOWN] = "    in a fixture's teardown after ",
                                           [TEST_OF_PARENT] = "    in a process that was started during "};
    if (own.name && (own.phase != TEST_BODY || strcmp(own.name, tests->items[0]) != 0))
        text_add_line(page, prefixes[own.phase], own.name);
}

void finding_text_add_tests(struct text *page, struct text_style style, const name_list *tests, size_t start) {
    size_t shown = style.verbose || tests->count <= start + TESTS_SHOWN + 1 ? tests->count : start + TESTS_SHOWN;
    for (size_t i = start; i < shown; i++)
        text_add_line(page, i > start ? "  and in " : "  in the test ", tests->items[i]);
    if (shown < tests->count)
        text_add(page, "  and in %zu more\n", tests->count - shown);
}

static void add_process(struct text *page, const char *indent, const struct process_identity *process) {
    text_add(page, "%sin process %d", indent, process->pid);
    if (process->rank >= 0)
        text_add(page, ", rank %d", process->rank);
    text_add(page, ":");
    ARRAY_EACH (argument, process->arguments) {
        text_add(page, " ");
        text_add_printable(page, *argument);
    }
    text_add(page, "\n");
}

static void add_label(struct text *page, struct text_style style, const struct finding *finding) {
    add_colour(page, style, severity_colours[finding->severity]);
    text_add(page, "%s[%s]", severity_names[finding->severity], finding_kind_names[finding->kind]);
    add_colour(page, style, plain);
}

void finding_text_add_heading(struct text *page, struct text_style style, const struct finding *finding) {
    char *message = finding_message(finding);
    add_label(page, style, finding);
    add_colour(page, style, bold);
    text_add(page, ": ");
    text_add_printable(page, message);
    add_colour(page, style, plain);
    text_add(page, "  (");
    if (finding->count > 1)
        text_add(page, "seen %" PRIu64 " times, ", finding->count);
    text_add(page, "id %08" PRIx32 ")\n", finding_id(finding));
    free(message);
}

void finding_text_add(struct text *page, struct text_style style, const struct finding *finding, bool names_process) {
    name_list tests = finding_tests(finding);
    finding_text_add_heading(page, style, finding);
    text_add(page, "\n");
    bool has_peer = false;
    ARRAY_EACH (citation, finding->citations)
        has_peer |= citation->peer != NULL;
    ARRAY_EACH (citation, finding->citations) {
        add_citation(page, style, finding, citation);
        if (tests.count)
            add_citations_test(page, citation_test(finding, citation), &tests);
        if (has_peer)
            add_process(page, "    ", citation_process(finding, citation));
    }
    text_add_line(page, "  ", finding->memory);
    finding_text_add_tests(page, style, &tests, 0);
    if (!has_peer && (names_process || finding->process->rank >= 0))
        add_process(page, "  ", finding->process);
    text_add(page, "\n");
    ARRAY_EACH (line, finding->diagram)
        text_add_line(page, "    ", *line);
    text_add(page, "%s", finding->diagram.count ? "\n" : "");
    text_add_line(page, "  why: ", finding->why);
    text_add_line(page, "  fix: ", finding->fix);
    ARRAY_FREE(tests);
}

void finding_text_add_brief(struct text *page, struct text_style style, const struct finding *finding) {
    const char *separator = ": ";
    add_label(page, style, finding);
    text_add(page, " %08" PRIx32, finding_id(finding));
    ARRAY_EACH (citation, finding->citations) {
        if (!citation->place)
            continue;
        text_add(page, "%s%s at ", separator, citation->access);
        text_add_printable(page, citation->place);
        separator = ", then ";
    }
}

char *text_of_finding(const struct finding *finding) {
    struct text page = {0};
    finding_text_add(&page, (struct text_style){0}, finding, true);
    text_add(&page, "\n");
    return text_take(&page);
}
