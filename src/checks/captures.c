// Work that a capturing thread sent elsewhere, though it shares data with the captured work. It ran once, at
// capture time, and is missing from every launch. Work of other threads, or on other data, is their own business.
#include "checks/wording.h"

enum { ESCAPES_MAX = 1024, CAPTURED_MAX = 1 << 16 };

typedef ARRAY(struct operation_access) made_list;

extern const struct check captures_check;

struct open_capture {
    uint64_t id;
    struct call begin;
    made_list captured, escaped;
};

struct captures {
    ARRAY(struct open_capture) open;
};

static void add_accesses(made_list *list, size_t limit, struct operation *operation, const access_list *accesses) {
    ARRAY_EACH (access, *accesses) {
        if (list->count < limit && access->allocation->kind != MEMORY_UNSEEN) {
            ARRAY_PUSH(*list, (struct operation_access){operation, *access});
            operation_access_keep(&list->items[list->count - 1]);
        }
    }
}

static void free_accesses(made_list *list) {
    ARRAY_EACH (made, *list)
        operation_access_release(made);
    ARRAY_FREE(*list);
}

static void on_captured(struct checks *checks, void *state, uint64_t capture, struct operation *operation,
                        const access_list *accesses) {
    (void)checks;
    ARRAY_EACH (open, ((struct captures *)state)->open)
        if (open->id == capture)
            add_accesses(&open->captured, CAPTURED_MAX, operation, accesses);
}

static void on_operation(struct checks *checks, void *state, struct operation *operation, const access_list *accesses) {
    (void)checks;
    ARRAY_EACH (open, ((struct captures *)state)->open)
        if (submitting_call(operation)->thread == open->begin.thread)
            add_accesses(&open->escaped, ESCAPES_MAX, operation, accesses);
}

static bool shares_data(const struct access *a, const struct access *b) {
    return a->allocation == b->allocation && access_modes_conflict(a->mode, b->mode) &&
           region_overlap(&a->region, &b->region, NULL) != OVERLAP_NONE;
}

static void report(struct checks *checks, const struct open_capture *capture, const struct operation_access *escaped,
                   const struct operation_access *captured) {
    uint64_t key = key_of_sites(checks, "capture-escape", site_of_operation(checks, escaped->operation),
                                site_of_call(checks, &capture->begin));
    struct finding *finding = checks_report(checks, key, FINDING_CAPTURE_ESCAPE, SEVERITY_WARNING);
    if (!finding)
        return;
    struct text memory = {0};
    struct phrase stream = phrase_stream(checks->process, escaped->operation->stream);
    cite_operation(checks, finding, NULL, escaped->operation, &escaped->access);
    cite_operation(checks, finding, "used inside the capture", captured->operation, &captured->access);
    cite_call(checks, finding, "capture begun", &capture->begin, NULL);
    add_owner(checks, finding, &memory, &escaped->access);
    finding->memory = text_take(&memory);
    finding->message = alloc_format("%s that shares data with a captured graph ran outside the capture",
                                    phrase_noun(checks, escaped->operation).text);
    finding->why = alloc_format("%s is no part of the capture, so the work ran once, at capture time, and no launch "
                                "of the graph repeats it",
                                stream.text);
    finding->fix = alloc_format("send the work at %s to the capturing stream; if it is meant to run once, move it "
                                "before %s",
                                phrase_place(checks, finding, submitting_call(escaped->operation)).text,
                                phrase_place(checks, finding, &capture->begin).text);
}

static void judge(struct checks *checks, const struct open_capture *capture) {
    const struct operation *reported = NULL;
    ARRAY_EACH (escaped, capture->escaped) {
        ARRAY_EACH (captured, capture->captured) {
            if (escaped->operation != reported && shares_data(&escaped->access, &captured->access)) {
                report(checks, capture, escaped, captured);
                reported = escaped->operation;
            }
        }
    }
}

static void close_capture(struct captures *state, size_t index) {
    free_accesses(&state->open.items[index].captured);
    free_accesses(&state->open.items[index].escaped);
    ARRAY_SWAP_OUT(state->open, index);
}

static void on_record(struct checks *checks, void *self, const struct record *record, const struct order_step *step) {
    struct captures *state = self;
    (void)step;
    if (record->type == RECORD_CAPTURE_BEGIN && record_handle(record))
        ARRAY_PUSH(state->open, (struct open_capture){.id = record_handle(record), .begin = *record_call(record)});
    for (size_t i = 0; record->type == RECORD_CAPTURE_END && i < state->open.count; i++) {
        if (state->open.items[i].id != record_handle(record))
            continue;
        if (!(record_call(record)->flags & CAPTURE_VOID))
            judge(checks, &state->open.items[i]);
        close_capture(state, i);
    }
    checks_attend(checks, &captures_check, state->open.count);
}

static void finish(struct checks *checks, void *self, bool timed_out) {
    struct captures *state = self;
    (void)checks, (void)timed_out;
    while (state->open.count)
        close_capture(state, 0);
    ARRAY_FREE(state->open);
}

const struct check captures_check = {
    sizeof(struct captures), .record_types = RECORD_TYPES(RECORD_CAPTURE_BEGIN, RECORD_CAPTURE_END),
    .record = on_record,     .operation = on_operation,
    .captured = on_captured, .finish = finish};
