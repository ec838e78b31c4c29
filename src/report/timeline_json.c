// Writes a timeline in the Trace Event format, an event to a line.
#include <inttypes.h>

#include "base/text.h"
#include "report/json.h"
#include "report/timeline_tracks.h"

static const char meaning_of_times[] = "host times: a stream's slice is the call that queued the work, not its run";

struct writer {
    FILE *out;
    const struct timeline *timeline;
    uint64_t *origins; // time 0 of each process
    bool wrote_event;
};

// A call that a finding cites, and the slices that stand for it.
struct cited_call {
    struct call_key {
        uint64_t began;
        int32_t pid;
        uint32_t thread;
    } key;
    const struct timeline_slice *on_thread, *on_stream;
    UT_hash_handle hh;
};

// Packing with "o*" leaves out a NULL.
static json_t *text_of(const char *string) {
    return string ? json_text(string) : NULL;
}

static json_t *microseconds(uint64_t nanoseconds) {
    return json_real((double)nanoseconds / 1000);
}

// Tracks are numbered after the processes, since a viewer takes a thread with its process's number for the main one.
static void write_event(struct writer *writer, uint32_t process, uint32_t track, json_t *event) {
    json_object_set_new(event, "pid", json_integer(process));
    json_object_set_new(event, "tid", json_integer(track ? (json_int_t)writer->timeline->processes.count + track : 0));
    fputs(writer->wrote_event ? ",\n" : "\n", writer->out);
    json_dumpf(event, writer->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
    writer->wrote_event = true;
}

static json_t *time_in(const struct writer *writer, uint32_t process, uint64_t time) {
    uint64_t origin = writer->origins[process - 1];
    return microseconds(time > origin ? time - origin : 0);
}

static const struct timeline_track *track_of(const struct writer *writer, const struct timeline_slice *slice) {
    return &writer->timeline->tracks.items[slice->track - 1];
}

static void write_at(struct writer *writer, const struct timeline_slice *slice, uint64_t time, json_t *event) {
    uint32_t process = track_of(writer, slice)->process;
    json_object_set_new(event, "ts", time_in(writer, process, time));
    write_event(writer, process, slice->track, event);
}

// The processes of one host share a clock.
static uint64_t *find_origins(const struct timeline *timeline) {
    uint64_t *origins = alloc_zeroed((timeline->processes.count + 1) * sizeof *origins);
    for (size_t i = 0; i < timeline->processes.count; i++) {
        origins[i] = UINT64_MAX;
        ARRAY_EACH (other, timeline->processes)
            if (other->host == timeline->processes.items[i].host && other->first_time < origins[i])
                origins[i] = other->first_time;
    }
    return origins;
}

static void write_name(struct writer *writer, uint32_t process, uint32_t track, const char *name) {
    write_event(writer, process, track,
                json_pack("{ss ss s{so}}", "ph", "M", "name", track ? "thread_name" : "process_name", "args", "name",
                          text_of(name)));
}

static void write_names(struct writer *writer) {
    const struct timeline *timeline = writer->timeline;
    for (uint32_t i = 0; i < timeline->processes.count; i++)
        write_name(writer, i + 1, 0, timeline->processes.items[i].title);
    for (uint32_t i = 0; i < timeline->tracks.count; i++)
        write_name(writer, timeline->tracks.items[i].process, i + 1, timeline->tracks.items[i].name);
}

static void write_slice(struct writer *writer, const struct timeline_slice *slice) {
    bool hung = slice->unfinished && !writer->timeline->omitted;
    write_at(writer, slice, slice->start,
             json_pack("{ss ss so so s{so* so*}}", "ph", "X", "cat", track_of(writer, slice)->thread ? "call" : "work",
                       "name", text_of(slice->name), "dur", microseconds(slice->end - slice->start), "args", "source",
                       text_of(slice->place), "never_returned", hung ? json_true() : NULL));
}

// Each end binds to the slice that encloses its time. A viewer drops an arrow that points back in time.
static void write_arrow(struct writer *writer, const struct timeline_arrow *arrow) {
    const struct timeline *timeline = writer->timeline;
    const struct timeline_slice *from = &timeline->slices.items[arrow->from - 1];
    const struct timeline_slice *to = &timeline->slices.items[arrow->to - 1];
    json_int_t id = arrow - timeline->arrows.items + 1;
    uint64_t start = from->start + (from->end - from->start) / 4, end = to->end - (to->end - to->start + 3) / 4;
    if (start > end)
        return;
    write_at(writer, from, start, json_pack("{ss ss ss sI}", "ph", "s", "cat", "wait", "name", "wait", "id", id));
    write_at(writer, to, end,
             json_pack("{ss ss ss sI ss}", "ph", "f", "cat", "wait", "name", "wait", "id", id, "bp", "e"));
}

static uint32_t process_of(const struct timeline *timeline, const struct finding *finding) {
    ARRAY_EACH (process, timeline->processes)
        if (process->pid == finding->process->pid && strcmp(process->host, finding->process->host) == 0)
            return (uint32_t)(process - timeline->processes.items) + 1;
    return 0;
}

static struct cited_call *find_cited_calls(const struct writer *writer, const struct analysis *analysis) {
    struct cited_call *calls = NULL;
    HASH_EACH (finding, analysis->findings.table) {
        ARRAY_EACH (citation, finding->citations) {
            struct call_key key = {citation->source.began, citation_process(finding, citation)->pid,
                                   citation->source.thread};
            if (TABLE_FIND(calls, key))
                continue;
            struct cited_call *call = NEW(struct cited_call);
            call->key = key;
            TABLE_ADD(calls, key, call);
        }
    }
    ARRAY_EACH (slice, writer->timeline->slices) {
        const struct timeline_track *track = track_of(writer, slice);
        struct call_key key = {slice->call_began, writer->timeline->processes.items[track->process - 1].pid,
                               slice->thread};
        struct cited_call *call = TABLE_FIND(calls, key);
        if (call)
            *(track->thread ? &call->on_thread : &call->on_stream) = slice;
    }
    return calls;
}

static json_t *mark_of(const struct finding *finding, const struct citation *citation, const char *scope) {
    const struct frame *top = citation_top(finding, citation);
    char *message = finding_message(finding);
    char *place = top && top->place.line ? alloc_format("%s:%" PRIu32, top->file, top->place.line) : NULL;
    json_t *mark = json_pack("{ss ss ss so s{so* so* so* so* so*}}", "ph", "i", "s", scope, "cat", "finding", "name",
                             json_sprintf("%s[%s] %08" PRIx32, severity_names[finding->severity],
                                          finding_kind_names[finding->kind], finding_id(finding)),
                             "args", "message", text_of(message), "role", text_of(citation->role), "source",
                             text_of(place), "why", text_of(finding->why), "fix", text_of(finding->fix));
    free(message);
    free(place);
    return mark;
}

// A call that came after the limit has no slice, and is marked on its process.
static void write_findings(struct writer *writer, const struct analysis *analysis) {
    struct cited_call *calls = find_cited_calls(writer, analysis);
    HASH_EACH (finding, analysis->findings.table) {
        uint32_t process = process_of(writer->timeline, finding);
        if (finding->standing == STANDING_SUPPRESSED)
            continue;
        ARRAY_EACH (citation, finding->citations) {
            struct call_key key = {citation->source.began, citation_process(finding, citation)->pid,
                                   citation->source.thread};
            const struct cited_call *call = TABLE_FIND(calls, key);
            const struct timeline_slice *slice = call->on_stream ? call->on_stream : call->on_thread;
            if (slice) {
                write_at(writer, slice, slice->start + (slice->end - slice->start) / 2,
                         mark_of(finding, citation, "t"));
            } else if (process) {
                json_t *mark = mark_of(finding, citation, "p");
                json_object_set_new(mark, "ts", time_in(writer, process, key.began));
                write_event(writer, process, 0, mark);
            }
        }
    }
    TABLE_FREE(calls, free);
}

static void write_limit(struct writer *writer) {
    const struct timeline *timeline = writer->timeline;
    const struct timeline_slice *last = &timeline->slices.items[timeline->slices.count - 1];
    write_at(writer, last, last->end,
             json_pack("{ss ss ss ss}", "ph", "i", "s", "g", "cat", "limit", "name", "the timeline is full from here"));
    fprintf(stderr,
            "streamsan: the timeline is full at %d slices and arrows: it lacks the last %" PRIu64
            " records, but marks every finding\n",
            TIMELINE_ITEMS_MAX, timeline->omitted);
}

void timeline_write(FILE *out, struct timeline *timeline, const struct analysis *analysis) {
    struct writer writer = {out, timeline, find_origins(timeline), false};
    fprintf(out, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"times\":\"%s\",\"omitted_records\":%" PRIu64 "},",
            meaning_of_times, timeline->omitted);
    fputs("\"traceEvents\":[", out);
    write_names(&writer);
    ARRAY_EACH (slice, timeline->slices)
        write_slice(&writer, slice);
    ARRAY_EACH (arrow, timeline->arrows)
        write_arrow(&writer, arrow);
    write_findings(&writer, analysis);
    if (timeline->omitted)
        write_limit(&writer);
    fputs("\n]}\n", out);
    free(writer.origins);
}
