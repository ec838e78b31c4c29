#include "report/json.h"

#include <inttypes.h>

#include "base/text.h"
#include "checks/blind_spots.h"

json_t *json_text(const char *string) {
    if (!string)
        return json_null();
    json_t *value = json_string(string);
    if (!value) {
        struct text escaped = {0};
        text_add_printable(&escaped, string);
        value = json_string(escaped.chars);
        free(escaped.chars);
    }
    return value;
}

static json_t *known_string(const char *string) {
    return json_text(*string ? string : NULL);
}

static json_t *strings_of(const string_list *strings) {
    json_t *array = json_array();
    ARRAY_EACH (string, *strings)
        json_array_append_new(array, json_text(*string));
    return array;
}

static json_t *frame_of(const struct frame *frame) {
    return json_pack(
        "{so so so so sI so*}", "function", known_string(frame->function), "file", known_string(frame->file), "line",
        frame->place.line ? json_integer(frame->place.line) : json_null(), "module", known_string(frame->module),
        "offset", (json_int_t)frame->place.offset, "waiting", frame->thread ? json_true() : NULL);
}

static json_t *frames_of(const frame_list *list, size_t start, size_t end) {
    json_t *frames = json_array();
    for (size_t at = start; at < end; at++)
        json_array_append_new(frames, frame_of(&list->items[at]));
    return frames;
}

static json_t *former_ids_of(const struct finding *finding) {
    json_t *ids = json_array();
    ARRAY_EACH (id, finding->dossier->former_ids)
        json_array_append_new(ids, json_sprintf("%08" PRIx32, *id));
    return ids;
}

json_t *json_tests_of(const struct finding *finding) {
    json_t *names = json_array();
    name_list tests = finding_tests(finding);
    ARRAY_EACH (test, tests)
        json_array_append_new(names, json_text(*test));
    ARRAY_FREE(tests);
    return names;
}

static json_t *process_of(const struct process_identity *process) {
    return json_pack("{so so si so}", "argv", strings_of(&process->arguments), "host", json_text(process->host), "pid",
                     process->pid, "rank", process->rank >= 0 ? json_integer(process->rank) : json_null());
}

static json_t *operation_of(const struct finding *finding, const struct citation *citation) {
    static const char *const phases[] = {
        [TEST_BODY] = "call", [TEST_SETUP] = "setup", [TEST_TEARDOWN] = "teardown", [TEST_OF_PARENT] = "child"};
    const struct stack *stack = citation->stack;
    struct test_period test = citation_test(finding, citation);
    json_t *operation = json_pack("{so so so so so so}", "call", json_text(citation->call), "stream",
                                  json_text(citation->stream), "access", json_text(citation->access), "evidence",
                                  json_text(citation->evidence), "role", json_text(citation->role), "stack",
                                  frames_of(&stack->frames, finding_start_in(finding, stack), stack->end));
    json_object_set_new(operation, "full_stack", frames_of(&stack->whole, 0, stack->whole.count));
    if (stack->backward_node)
        json_object_set_new(operation, "backward_node", json_text(stack->backward_node));
    if (test.name)
        json_object_set_new(operation, "test",
                            json_pack("{so ss}", "name", json_text(test.name), "phase", phases[test.phase]));
    if (citation->peer)
        json_object_set_new(operation, "process", process_of(citation->peer));
    if (citation->kernel)
        json_object_set_new(operation, "kernel", json_text(citation->kernel));
    if (citation->stack->ranges)
        json_object_set_new(operation, "ranges", json_text(citation->stack->ranges));
    if (citation->operand)
        json_object_set_new(operation, "operand", json_text(citation->operand));
    if (citation->kernel_file)
        json_object_set_new(
            operation, "kernel_access",
            json_pack("{so sI}", "file", json_text(citation->kernel_file), "line", (json_int_t)citation->kernel_line));
    return operation;
}

static json_t *place_of(const struct finding *finding, const struct citation *citation) {
    const struct frame *top = citation_top(finding, citation);
    return json_pack("{so so}", "role", json_text(citation->role), "frame", top ? frame_of(top) : json_null());
}

static json_t *repeat_of(const struct finding *repeat) {
    json_t *places = json_array();
    ARRAY_EACH (citation, repeat->citations)
        json_array_append_new(places, place_of(repeat, citation));
    return json_pack("{so ss ss sI so so so}", "id", json_sprintf("%08" PRIx32, finding_id(repeat)), "kind",
                     finding_kind_names[repeat->kind], "severity", severity_names[repeat->severity], "count",
                     (json_int_t)repeat->count, "message", json_text(repeat->message), "places", places, "former_ids",
                     former_ids_of(repeat));
}

static json_t *finding_of(const struct finding *finding) {
    json_t *repeats = json_array();
    ARRAY_EACH (repeat, finding->repeats)
        json_array_append_new(repeats, repeat_of(*repeat));
    json_t *operations = json_array();
    ARRAY_EACH (citation, finding->citations)
        json_array_append_new(operations, operation_of(finding, citation));
    char *message = finding_message(finding);
    json_t *object =
        json_pack("{so ss ss sI so so so so so so}", "id", json_sprintf("%08" PRIx32, finding_id(finding)), "kind",
                  finding_kind_names[finding->kind], "severity", severity_names[finding->severity], "count",
                  (json_int_t)finding->count, "message", json_text(message), "memory", json_text(finding->memory),
                  "why", json_text(finding->why), "fix", json_text(finding->fix), "process",
                  process_of(finding->process), "operations", operations);
    json_object_set_new(object, "in_baseline", json_boolean(finding->standing == STANDING_IN_BASELINE));
    json_object_set_new(object, "repeats", repeats);
    json_object_set_new(object, "former_ids", former_ids_of(finding));
    json_object_set_new(object, "tests", json_tests_of(finding));
    free(message);
    return object;
}

static json_t *summary_of(const struct coverage *coverage) {
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {
        {"processes", coverage->processes},
        {"streams", coverage->streams},
        {"kernels", coverage->kernels},
        {"copies", coverage->copies},
        {"memsets", coverage->fills},
        {"graph_launches", coverage->graph_launches},
        {"kernels_known", coverage->kernels_known},
        {"kernels_unknown_unordered", coverage->unknown_unordered},
    };
    json_t *summary = json_object();
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(summary, counts[i].name, json_integer((json_int_t)counts[i].count));
    return summary;
}

static json_t *suppressions_of(const struct gate *gate) {
    json_t *list = json_array();
    ARRAY_EACH (one, gate->suppressions)
        if (one->file || one->hits)
            json_array_append_new(list, json_pack("{so sI ss so sI}", "file", json_text(one->file), "line",
                                                  (json_int_t)one->line, "kind",
                                                  one->kind == FINDING_KIND_LIMIT ? "*" : finding_kind_names[one->kind],
                                                  "pattern", json_text(one->pattern), "hits", (json_int_t)one->hits));
    return list;
}

void json_print(FILE *out, json_t *value) {
    json_dumpf(value, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(value);
}

// Findings of the baseline stay in, so that this report can be the next baseline.
void json_report_write(FILE *out, const struct analysis *analysis, const struct gate *gate) {
    json_t *findings = json_array(), *blind_spots = json_array();
    HASH_EACH (finding, analysis->findings.table)
        if (finding->standing != STANDING_SUPPRESSED)
            json_array_append_new(findings, finding_of(finding));
    HASH_EACH (spot, analysis->coverage.blind_spots) {
        char *what = blind_spot_text(spot);
        if (spot->count)
            json_array_append_new(blind_spots,
                                  json_pack("{so sI}", "what", json_text(what), "count", (json_int_t)spot->count));
        free(what);
    }
    json_print(out, json_pack("{si sb so s{so si} so so so so}", "version", REPORT_VERSION, "complete",
                              !analysis->problems.count, "problems", strings_of(&analysis->problems), "program", "argv",
                              strings_of(&analysis->arguments), "exit_status", analysis->exit_status, "summary",
                              summary_of(&analysis->coverage), "findings", findings, "blind_spots", blind_spots,
                              "suppressions", suppressions_of(gate)));
}
