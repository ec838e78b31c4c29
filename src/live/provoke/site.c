#include "live/provoke/site.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "checks/finding.h"
#include "live/provoke/earlier_run.h"
#include "symbols/names.h"
#include "trace/script_frames.h"

enum { ID_DIGITS = 8, IDS_LISTED = 8 };

static const char *string_in(const json_t *object, const char *key) {
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

static uint64_t number_in(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static bool has_kind(const json_t *finding, enum finding_kind kind) {
    return strcmp(string_in(finding, "kind"), finding_kind_names[kind]) == 0;
}

static bool is_id(const json_t *string, const char *id) {
    return json_string_length(string) == ID_DIGITS && strncasecmp(json_string_value(string), id, ID_DIGITS) == 0;
}

static bool has_id(const json_t *finding, const char *id) {
    const json_t *former = json_object_get(finding, "former_ids");
    bool has = is_id(json_object_get(finding, "id"), id);
    for (size_t i = 0; i < json_array_size(former); i++)
        has |= is_id(json_array_get(former, i), id);
    return has;
}

static const json_t *find_finding(const json_t *findings, const char *id, const char *path, char **problem) {
    struct text ids = {0};
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *own = string_in(finding, "id");
        if (has_id(finding, id)) {
            free(ids.chars);
            return finding;
        }
        if (i <= IDS_LISTED)
            text_add(&ids, "%s%s", i ? ", " : "", i < IDS_LISTED ? own : "and more");
    }
    *problem = alloc_format("%s has no finding with the id %.*s: it has %s", path, ID_DIGITS, id,
                            ids.length ? ids.chars : "no findings");
    free(ids.chars);
    return NULL;
}

// One of a finding's two operations, and the call that queued it: for a graph's node, that is the launch.
struct side {
    const json_t *operation, *call;
};

static bool is_node(const json_t *operation) {
    return strstr(string_in(operation, "role"), " in a graph");
}

static bool is_graph_launch(const json_t *operation) {
    return starts_with(string_in(operation, "role"), "launch ");
}

// A report has the earlier operation first, and a node's launch right after the node. Before an unrecorded event's
// race come the two calls on the event.
static void find_sides(const json_t *finding, struct side sides[2]) {
    const json_t *operations = json_object_get(finding, "operations");
    size_t at = has_kind(finding, FINDING_UNRECORDED_EVENT) && json_array_size(operations) > 2 ? 2 : 0;
    for (size_t i = 0; i < 2; i++) {
        const json_t *operation = json_array_get(operations, at++);
        bool launched = is_node(operation) && is_graph_launch(json_array_get(operations, at));
        sides[i] = (struct side){operation, launched ? json_array_get(operations, at++) : operation};
    }
}

static bool depends_on_timing(const json_t *finding) {
    static const enum finding_kind kinds[] = {
        FINDING_STREAM_RACE,    FINDING_HOST_RACE,      FINDING_CODELET_UNSYNCHRONIZED, FINDING_UNRECORDED_EVENT,
        FINDING_GRAPH_RELAUNCH, FINDING_USE_AFTER_FREE, FINDING_USE_BEFORE_ALLOC,
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (has_kind(finding, kinds[i]))
            return true;
    return false;
}

static bool is_event_alone(const json_t *finding) {
    return has_kind(finding, FINDING_UNRECORDED_EVENT) && json_array_size(json_object_get(finding, "operations")) == 2;
}

// The side that a lucky run finishes first. An allocation and a late record are listed second.
static size_t usual_winner(const json_t *finding) {
    return has_kind(finding, FINDING_USE_BEFORE_ALLOC) || is_event_alone(finding);
}

static bool is_waiting(const json_t *frame) {
    return json_is_true(json_object_get(frame, "waiting"));
}

// A call is recognised by the frames of its own thread.
static void read_frames(struct site *site, const json_t *call) {
    const json_t *stack = json_object_get(call, "stack");
    if (is_waiting(json_array_get(stack, 0)))
        stack = json_object_get(call, "full_stack");
    for (size_t i = 0; i < json_array_size(stack) && !is_waiting(json_array_get(stack, i)); i++) {
        const json_t *frame = json_array_get(stack, i);
        ARRAY_PUSH(site->frames, (struct site_frame){alloc_string(string_in(frame, "function")),
                                                     alloc_string(path_basename(string_in(frame, "file"))),
                                                     alloc_string(string_in(frame, "module")), number_in(frame, "line"),
                                                     number_in(frame, "offset")});
    }
}

static char *describe(const json_t *call, const struct site_frame *top) {
    if (top->line)
        return alloc_format("%s at %s:%" PRIu64, string_in(call, "call"), top->file, top->line);
    return alloc_format("%s at %s+%#" PRIx64, string_in(call, "call"), *top->function ? top->function : top->module,
                        top->offset);
}

// Returns NULL, or why the finding has nothing to delay.
static const char *choose(struct site *site, const json_t *finding, size_t side) {
    struct side sides[2];
    find_sides(finding, sides);
    const json_t *call = sides[side].call;
    if (!depends_on_timing(finding))
        return "its kind is not a race, so no delay makes it show";
    if (is_node(sides[0].call))
        return "both operations are nodes of one graph launch, and only whole launches can be delayed";
    if (!*string_in(call, "stream") && !is_event_alone(finding))
        return "that side is not work in a stream; to delay the other, add :1 or :2 to the id";
    read_frames(site, call);
    if (!site->frames.count)
        return "the report has no stack for the call to delay";
    site->action = is_event_alone(finding) ? PROVOKE_HOLD_THREAD : PROVOKE_HOLD_STREAM;
    site->is_both_sides = json_equal(json_object_get(call, "stack"), json_object_get(sides[!side].call, "stack")) &&
                          !is_waiting(json_array_get(json_object_get(call, "stack"), 0));
    site->description = describe(call, site->frames.items);
    return NULL;
}

char *site_read(struct site *site, const char *request, const char *path) {
    const char *suffix = request + strspn(request, "0123456789abcdefABCDEF");
    if (suffix != request + ID_DIGITS || (*suffix && strcmp(suffix, ":1") != 0 && strcmp(suffix, ":2") != 0))
        return alloc_format("'%s' is not a finding's id: expected 8 hexadecimal digits, and then perhaps :1 or :2",
                            request);
    if (!path)
        return alloc_format("the id's call site comes from an earlier run: save one with --json=FILE or --trace=FILE, "
                            "then pass --provoke=%s --provoke-from=FILE",
                            request);
    char *problem = NULL;
    json_t *report = earlier_run_read(path, &problem);
    const json_t *finding = report ? find_finding(json_object_get(report, "findings"), request, path, &problem) : NULL;
    const char *refusal = finding ? choose(site, finding, *suffix ? suffix[1] == '2' : usual_winner(finding)) : NULL;
    if (refusal)
        problem = alloc_format("cannot provoke %s (%s): %s", request, string_in(finding, "kind"), refusal);
    json_decref(report);
    return problem;
}

void site_free(struct site *site) {
    ARRAY_EACH (frame, site->frames) {
        free(frame->function);
        free(frame->file);
        free(frame->module);
    }
    ARRAY_FREE(site->frames);
    free(site->description);
}

bool site_has_module(const struct site *site, const char *path) {
    ARRAY_EACH (frame, site->frames)
        if (strcmp(frame->module, path_basename(path)) == 0)
            return true;
    return false;
}

// Lines are compared where there are any: they outlast a rebuild, and an unrolled loop has one line at many offsets.
static bool frame_matches(const struct site_frame *frame, const struct location *location) {
    if (frame->line)
        return location->file && location->line == frame->line &&
               strcmp(path_basename(location->file), frame->file) == 0;
    char *function = name_demangle(location->function ? location->function : "");
    bool same = location->offset == frame->offset && strcmp(function, frame->function) == 0;
    free(function);
    return same;
}

// A report leaves out frames at both ends of a stack, and between an extension and Python.
bool site_matches(const struct site *site, const struct site_return *stack, size_t count) {
    const struct site_frame *next = site->frames.items, *end = next + site->frames.count;
    location_list locations = {0};
    for (size_t i = 0; i < count && next < end; i++) {
        if (!stack[i].binary) {
            next += stack[i].address == script_place(next->file, next->line);
            continue;
        }
        locations.count = 0;
        binary_locate(stack[i].binary, stack[i].address, &locations);
        ARRAY_EACH (location, locations)
            next += next < end && frame_matches(next, location);
    }
    ARRAY_FREE(locations);
    return next == end;
}
