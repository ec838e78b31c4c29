// Work that a capturing thread sent elsewhere, though it shares data with the captured work. It ran once, at
// capture time, and is missing from every launch. Work of other threads, or on other data, is their own business.
#include "checks/wording.h"

enum { ESCAPES_MAX = 1024, CAPTURED_MAX = 1 << 16 };

typedef ARRAY(struct party) party_list;

struct open_capture {
    uint64_t id;
    struct call begin;
    party_list captured, escaped;
};

static void add_parties(party_list *list, size_t limit, struct operation *operation, const access_list *accesses) {
    ARRAY_EACH (access, *accesses) {
        if (list->count < limit && access->allocation->kind != MEMORY_UNSEEN) {
            allocation_keep(access->allocation);
            ARRAY_PUSH(*list, (struct party){operation_keep(operation), *access});
        }
    }
}

static void free_parties(party_list *list) {
    ARRAY_EACH (party, *list) {
        operation_release(party->operation);
        allocation_release(party->access.allocation);
    }
    ARRAY_FREE(*list);
}

void captures_note(struct checks *checks, uint64_t capture, struct operation *operation, const access_list *accesses) {
    ARRAY_EACH (open, checks->captures) {
        if (open->id == capture)
            add_parties(&open->captured, CAPTURED_MAX, operation, accesses);
        else if (!capture && submitting_call(operation)->thread == open->begin.thread)
            add_parties(&open->escaped, ESCAPES_MAX, operation, accesses);
    }
}

static bool shares_data(const struct access *a, const struct access *b) {
    return a->allocation == b->allocation && access_modes_conflict(a->mode, b->mode) &&
           region_overlap(&a->region, &b->region, NULL) != OVERLAP_NONE;
}

static void report(struct checks *checks, const struct open_capture *capture, const struct party *escaped,
                   const struct party *captured) {
    uint64_t key = finding_key("capture-escape", site_of_operation(checks, escaped->operation),
                               site_of_call(checks, &capture->begin));
    struct finding *finding = checks_report(checks, key, FINDING_CAPTURE_ESCAPE, SEVERITY_WARNING, 1);
    if (!finding)
        return;
    struct text memory = {0};
    struct phrase stream = phrase_stream(escaped->operation->stream);
    cite_operation(checks, finding, NULL, escaped->operation, &escaped->access);
    cite_operation(checks, finding, "used inside the capture", captured->operation, &captured->access);
    cite_call(checks, finding, "capture begun", &capture->begin, NULL);
    add_allocation(checks, &memory, escaped->access.allocation);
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

static void close_capture(struct checks *checks, size_t index) {
    free_parties(&checks->captures.items[index].captured);
    free_parties(&checks->captures.items[index].escaped);
    ARRAY_SWAP_OUT(checks->captures, index);
}

void captures_record(struct checks *checks, const struct record *record) {
    if (record->type == RECORD_CAPTURE_BEGIN && record_handle(record))
        ARRAY_PUSH(checks->captures, (struct open_capture){.id = record_handle(record), .begin = *record_call(record)});
    for (size_t i = 0; record->type == RECORD_CAPTURE_END && i < checks->captures.count; i++) {
        if (checks->captures.items[i].id != record_handle(record))
            continue;
        if (!(record_call(record)->flags & CAPTURE_VOID))
            judge(checks, &checks->captures.items[i]);
        close_capture(checks, i);
    }
}

void captures_finish(struct checks *checks) {
    while (checks->captures.count)
        close_capture(checks, 0);
    ARRAY_FREE(checks->captures);
}
