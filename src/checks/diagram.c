// Draws a race: a column for each side, the calls that matter from top to bottom, and the edge that is missing.
#include "checks/wording.h"

enum { ROWS_MAX = 4, GUTTER = 4 };

struct row {
    uint64_t time;
    int column;
    char *text;
};

struct drawing {
    struct checks *checks;
    struct finding *finding;
    struct row rows[ROWS_MAX];
    size_t count;
};

// Keeps the rows in the order of their calls.
static struct row add_row(struct drawing *drawing, const struct call *call, int column, const char *what) {
    size_t at = drawing->count++;
    for (; at > 0 && drawing->rows[at - 1].time > call->began; at--)
        drawing->rows[at] = drawing->rows[at - 1];
    char *text = alloc_format("%s, %s", what, phrase_place(drawing->checks, drawing->finding, call).text);
    return drawing->rows[at] = (struct row){call->began, column, text};
}

static struct row add_side(struct drawing *drawing, const struct operation_access *side, int column,
                           bool in_one_graph) {
    static const char *const verbs[] = {"reads", "writes", "updates"};
    const struct operation *operation = side->operation;
    struct phrase noun = phrase_noun(drawing->checks, operation);
    char *what = alloc_format("%s %s", starts_with(noun.text, "a ") ? noun.text + 2 : noun.text,
                              side->access.direction_unknown ? "uses" : verbs[side->access.mode]);
    struct row row = add_row(drawing, in_one_graph ? &operation->call : submitting_call(operation), column, what);
    free(what);
    return row;
}

static struct phrase heading_of(struct checks *checks, const struct conflict *conflict, int column) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    const struct operation *own = column ? later : earlier;
    if (own->kind == OPERATION_HOST)
        return (struct phrase){"host"};
    if (operation_same_run(earlier, later))
        return column ? (struct phrase){"another branch"} : (struct phrase){"one branch of the graph"};
    if (column && stream_is_same(earlier->stream, later->stream))
        return (struct phrase){"beside it"};
    return phrase_stream(checks->process, own->stream);
}

static char *edge_line(int width, int from_column) {
    static const char label[] = " missing edge ";
    char *line = alloc_zeroed((size_t)width + 2);
    memset(line, '.', (size_t)width);
    memcpy(line + ((size_t)width - strlen(label)) / 2 + 1, label, sizeof label - 1);
    line[0] = from_column ? '<' : '+';
    line[width] = from_column ? '+' : '>';
    return line;
}

// The edge is drawn above the row `below`.
static void render(struct drawing *drawing, const struct conflict *conflict, const char *below, int from_column) {
    struct phrase left = heading_of(drawing->checks, conflict, 0);
    const struct row *end = drawing->rows + drawing->count;
    size_t widest = strlen(left.text) > strlen("+. missing edge .>") ? strlen(left.text) : strlen("+. missing edge .>");
    for (const struct row *row = drawing->rows; row < end; row++)
        if (row->column == 0 && strlen(row->text) > widest)
            widest = strlen(row->text);
    int width = (int)widest + GUTTER;
    string_list *lines = &drawing->finding->diagram;
    ARRAY_PUSH(*lines, alloc_format("%-*s%s", width, left.text, heading_of(drawing->checks, conflict, 1).text));
    for (const struct row *row = drawing->rows; row < end; row++) {
        if (row->text == below)
            ARRAY_PUSH(*lines, edge_line(width, from_column));
        ARRAY_PUSH(*lines, alloc_format("%-*s%s", width, row->column ? "|" : row->text, row->column ? row->text : "|"));
    }
    for (const struct row *row = drawing->rows; row < end; row++)
        free(row->text);
}

void draw_race(struct checks *checks, struct finding *finding, const struct conflict *conflict,
               const struct event_pair *pair) {
    struct drawing drawing = {checks, finding, .count = 0};
    const struct operation *earlier = conflict->earlier.operation;
    bool in_one_graph = operation_same_run(earlier, conflict->later.operation);
    struct row first = add_side(&drawing, &conflict->earlier, 0, in_one_graph);
    struct row second = add_side(&drawing, &conflict->later, 1, in_one_graph);
    struct row last = first.time > second.time ? first : second;
    int from_column = !last.column;
    int recorder = pair && !stream_is_same(pair->recorder, earlier->stream);
    const struct stream_label streams[] = {earlier->stream, conflict->later.operation->stream};
    // A wait by way of a third stream has no column.
    if (pair && stream_is_same(pair->recorder, streams[recorder]) &&
        (!pair->waiter.number || stream_is_same(pair->waiter, streams[!recorder]))) {
        struct row record = add_row(&drawing, &pair->record, recorder, "records event");
        // A record that came too late is where the edge should have started.
        if (add_row(&drawing, &pair->wait, !recorder, "waits for event").time < record.time) {
            last = record;
            from_column = recorder;
        }
    }
    render(&drawing, conflict, last.text, from_column);
}
