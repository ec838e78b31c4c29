#include "trace/merge.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/array.h"
#include "trace/schema.h"

// A trace is open only while its process ran. If more than this many ran at once, the rest wait their turn.
enum { OPEN_MAX = 512 };

struct source {
    size_t index;
    char *host;
    uint64_t time; // of its next record; until it is opened, of its first call
    struct trace_reader *reader;
    const struct record *next;
};

// A pipe can be read only once, so it counts as a host of its own that starts at once.
static struct source survey(const char *path, size_t index, bool is_alone) {
    struct source source = {.index = index};
    struct stat status;
    if (!is_alone && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        struct trace_reader *reader = trace_open(path);
        for (const struct record *record; !source.time && (record = trace_next(reader));) {
            if (record->type == RECORD_PROCESS && !source.host)
                source.host = alloc_string(record_string(record));
            source.time = record_time(record);
        }
        free(trace_close(reader));
    }
    if (!source.host)
        source.host = alloc_string("");
    return source;
}

static int by_host_and_start(const void *one, const void *other) {
    const struct source *a = one, *b = other;
    int hosts = strcmp(a->host, b->host);
    if (hosts)
        return hosts;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->index > b->index) - (a->index < b->index);
}

// Only this thread writes the total, which another may show.
static void advance(struct source *source, struct merge_sink sink) {
    uint64_t before = trace_offset(source->reader);
    source->next = trace_next(source->reader);
    if (sink.bytes_read)
        atomic_store_explicit(sink.bytes_read, *sink.bytes_read + trace_offset(source->reader) - before,
                              memory_order_relaxed);
    source->time = source->next ? record_time(source->next) : 0;
}

// Delivers its records up to that time. Returns false once it has ended.
static bool deliver(struct source *source, uint64_t until, struct merge_sink sink) {
    for (; source->next && source->time <= until; advance(source, sink))
        sink.take(sink.self, source->index, source->next);
    if (source->next)
        return true;
    char *problem = trace_close(source->reader);
    sink.end(sink.self, source->index, problem);
    free(problem);
    return false;
}

static void merge_host(char *const *paths, struct source *waiting, const struct source *end, struct merge_sink sink) {
    ARRAY(struct source *) open = {0};
    while (waiting < end || open.count) {
        size_t earliest = 0;
        uint64_t until = waiting < end && open.count < OPEN_MAX ? waiting->time : UINT64_MAX;
        for (size_t i = 1; i < open.count; i++) {
            size_t later = open.items[i]->time < open.items[earliest]->time ? earliest : i;
            until = open.items[later]->time < until ? open.items[later]->time : until;
            earliest = later == i ? earliest : i;
        }
        if (!open.count || open.items[earliest]->time > until) {
            waiting->reader = trace_open(paths[waiting->index]);
            advance(waiting, sink);
            ARRAY_PUSH(open, waiting++);
        } else if (!deliver(open.items[earliest], until, sink)) {
            ARRAY_REMOVE(open, earliest);
        }
    }
    ARRAY_FREE(open);
}

void traces_merge(char *const *paths, size_t count, struct merge_sink sink) {
    struct source *sources = alloc_zeroed(count * sizeof *sources);
    for (size_t i = 0; i < count; i++)
        sources[i] = survey(paths[i], i, count == 1);
    qsort(sources, count, sizeof *sources, by_host_and_start);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(sources[end].host, sources[first].host) == 0)
            end++;
        merge_host(paths, sources + first, sources + end, sink);
    }
    for (size_t i = 0; i < count; i++)
        free(sources[i].host);
    free(sources);
}
