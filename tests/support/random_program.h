// Random CUDA programs, each sent as records and entered in an oracle: copies, kernels and the CPU's accesses, on
// streams of every kind, from several threads, ordered by events, waits, values in memory and graphs.
#pragma once

#include "base/hash.h"
#include "support/oracle.h"
#include "support/script.h"

enum { CREATED_STREAMS = 4, THREADS = 3, EVENTS = 3, GRAPHS = 2, GRAPH_NODES = 5, SITES = 4, HABITS = 6 };
// A stream's index is 0 for the legacy one; then come the created ones, then each thread's own.
enum { STREAMS = 1 + CREATED_STREAMS + THREADS };

enum trait {
    TRAIT_FRESH_EVENTS = 1,      // an event may be waited for before its first record
    TRAIT_HABITS = 2,            // the same work comes from the same lines again and again, as in a loop
    TRAIT_WAITS_FIRST = 4,       // a wait for a value may be queued before its write
    TRAIT_COUNTERS = 8,          // a flag is written again and again, and any of its values waited for
    TRAIT_OVERLAPPED_CALLS = 16, // other threads go on during a query or a blocking copy
};

#define KERNEL_START(name)                                                                       \
    ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry " name "(.param .u64 p) {\n" \
    ".reg .b32 %r<3>; .reg .b64 %rd<5>; .reg .pred %p<2>;\n"                                     \
    "ld.param.u64 %rd1, [p]; mov.u32 %r1, %tid.x; setp.ge.u32 %p1, %r1, 3; @%p1 ret;\n"
// Reads bytes 0 to 2, and writes bytes 4, 6 and 8.
#define SPREAD_PTX                                                                 \
    KERNEL_START("spread")                                                         \
    "cvt.u64.u32 %rd2, %r1; add.s64 %rd3, %rd1, %rd2; ld.global.u8 %r2, [%rd3];\n" \
    "add.s64 %rd4, %rd3, %rd2; st.global.u8 [%rd4+4], %r2; ret;\n}\n"
#define TALLY_PTX KERNEL_START("tally") "red.global.add.u32 [%rd1], %r1; ret;\n}\n"

enum work_kind { WORK_TRANSFER, WORK_SPREAD, WORK_TALLY, WORK_RECORD, WORK_WAIT };

struct work {
    enum work_kind kind;
    struct operand_item operand; // a kernel's pointer is its start
    struct vertex vertex;
};

struct random_stream {
    uint64_t handle;
    bool is_blocking;
    vertex_set latest;
    uint64_t counter; // the address of a flag that only this stream writes, with 1, 2, 3 and so on
    size_t writes[VERTICES_MAX], write_count;
};

struct random_graph {
    uint64_t exec, nodes[GRAPH_NODES];
    struct work work[GRAPH_NODES];
    bool edges[GRAPH_NODES][GRAPH_NODES], disabled[GRAPH_NODES];
    vertex_set latest;
};

struct random_thread {
    bool started;
    vertex_set known;
    // The call that it is in, if `stream` is not NULL.
    enum { CALL_WAIT, CALL_QUERY, CALL_COPY } call;
    struct random_stream *stream;
    struct wait_record wait;
    vertex_set awaited;
};

static struct {
    uint64_t random;
    unsigned traits;
    struct oracle oracle;
    struct random_stream streams[STREAMS];
    struct random_graph graphs[GRAPHS];
    struct random_thread threads[THREADS], *thread, *first_thread;
    struct work habits[HABITS];
    vertex_set known, all, blocking, events[EVENTS];
    uint64_t event_handles[EVENTS], memory;
    uint32_t spread, tally;
    struct unmet_wait {
        size_t vertex;
        uint64_t flag;
    } unmet[VERTICES_MAX];
    size_t unmet_count;
} program;

static uint32_t (*define_kernel)(const char *name, const char *ptx) = new_kernel;

static unsigned roll(unsigned sides) {
    program.random = hash_word(program.random, 1);
    return (unsigned)(program.random >> 33) % sides;
}

// Kernels and transfers never share a line, since a site tells them apart.
static struct work fresh_work(void) {
    unsigned width = 1 + roll(6), stride = width + roll(8), rows = 1 + roll(3), choice = roll(6);
    unsigned start = roll(ORACLE_BYTES - (rows - 1) * stride - width - 8);
    enum access_mode mode = roll(2) ? ACCESS_READ : ACCESS_WRITE;
    struct work work = {choice > WORK_TALLY ? WORK_TRANSFER : choice,
                        .operand = operand(mode, MEMORY_DEVICE, program.memory + start, width)};
    work.operand.region.steps[0] = (struct region_step){stride, rows};
    work.vertex.line = 100 * (1 + work.kind) + roll(SITES);
    if (work.kind == WORK_SPREAD) {
        work.vertex.bytes[ACCESS_READ] = (byte_set)0x7 << start;
        work.vertex.bytes[ACCESS_WRITE] = (byte_set)0x150 << start;
    } else if (work.kind == WORK_TALLY) {
        work.vertex.bytes[ACCESS_ATOMIC] = (byte_set)0xf << start;
    } else {
        for (unsigned i = 0; i < rows * width; i++)
            work.vertex.bytes[mode] |= (byte_set)1 << (start + i / width * stride + i % width);
    }
    return work;
}

static struct work random_work(void) {
    return program.traits & TRAIT_HABITS ? program.habits[roll(HABITS)] : fresh_work();
}

static void send_work(uint64_t stream, struct work *work) {
    script.line = work->vertex.line;
    if (work->kind == WORK_TRANSFER)
        transfer(stream, TRANSFER_ASYNC, &work->operand, 1);
    else if (work->kind == WORK_RECORD)
        pair(RECORD_EVENT_RECORD, stream, program.event_handles[0]);
    else if (work->kind == WORK_WAIT)
        pair(RECORD_EVENT_WAIT, stream, program.event_handles[1]);
    else
        launch(stream, work->kind == WORK_SPREAD ? program.spread : program.tally, work->operand.region.start, 0);
    work->vertex.began = script.time;
}

static void switch_to(struct random_thread *thread) {
    program.thread = thread;
    script.thread = 1 + (uint32_t)(thread - program.threads);
}

// A thread starts with what the first one knows.
static struct random_thread *calling_thread(void) {
    if (!program.first_thread)
        program.first_thread = program.thread;
    if (!program.thread->started)
        program.thread->known = program.first_thread->known;
    program.thread->started = true;
    return program.thread;
}

static size_t add_vertex(struct vertex vertex, vertex_set predecessors) {
    return oracle_add(&program.oracle, vertex, predecessors, (vertex_set[]){program.known, calling_thread()->known});
}

static vertex_set next_follows(const struct random_stream *stream) {
    if (stream == program.streams)
        return set_union(stream->latest, program.blocking);
    return stream->is_blocking ? set_union(stream->latest, program.streams->latest) : stream->latest;
}

static size_t enqueue(struct random_stream *stream, struct vertex vertex, vertex_set also_follows) {
    size_t added = add_vertex(vertex, set_union(next_follows(stream), also_follows));
    stream->latest = set_of(added);
    set_add(&program.all, added);
    if (stream->is_blocking)
        set_add(&program.blocking, added);
    return added;
}

static size_t enqueue_empty(struct random_stream *stream, vertex_set also_follows) {
    return enqueue(stream, (struct vertex){0}, also_follows);
}

static void make_stream(struct random_stream *stream) {
    bool is_blocking = roll(2);
    *stream = (struct random_stream){new_stream(is_blocking ? 0 : STREAM_NON_BLOCKING), .is_blocking = is_blocking};
}

static void make_graph(struct random_graph *graph) {
    uint32_t edges[2 * GRAPH_NODES * GRAPH_NODES], count = 0;
    for (uint32_t to = 0; to < GRAPH_NODES; to++) {
        graph->work[to] = random_work();
        if ((to == 1 || to == 3) && roll(2))
            graph->work[to] = (struct work){.kind = to == 1 ? WORK_WAIT : WORK_RECORD};
        begin_node();
        send_work(0, &graph->work[to]);
        graph->nodes[to] = end_node();
        for (uint32_t from = 0; from < to; from++) {
            if ((graph->edges[from][to] = roll(4))) {
                edges[count++] = from;
                edges[count++] = to;
            }
        }
    }
    graph->exec = instantiate(graph->nodes, GRAPH_NODES, edges, count / 2);
}

static void launch_graph(struct random_graph *graph, struct random_stream *stream) {
    script.line = 900 + roll(SITES);
    pair(RECORD_GRAPH_LAUNCH, stream->handle, graph->exec);
    size_t start = enqueue_empty(stream, graph->latest);
    for (size_t to = 0; to < GRAPH_NODES; to++) {
        const struct work *work = graph->disabled[to] ? &(struct work){0} : &graph->work[to];
        struct vertex vertex = work->vertex;
        vertex_set follows = work->kind == WORK_WAIT ? program.events[1] : (vertex_set){0};
        set_add(&follows, start);
        for (size_t from = 0; from < to; from++)
            if (graph->edges[from][to])
                set_add(&follows, start + 1 + from);
        vertex.launched = script.time;
        vertex.launch_line = script.line;
        set_add(&graph->latest, add_vertex(vertex, follows));
        if (work->kind == WORK_RECORD)
            program.events[0] = set_of(start + 1 + to);
    }
    graph->latest = set_of(enqueue_empty(stream, graph->latest));
}

static void toggle_node(struct random_graph *graph, size_t node) {
    graph->disabled[node] = !graph->disabled[node];
    struct call call = script_call(graph->disabled[node] ? 0 : NODE_ENABLED);
    script_send(RECORD_NODE_ENABLE, &(struct node_enable_record){.call = call, graph->exec, graph->nodes[node]}, NULL,
                0);
}

static bool follows_vertex(vertex_set set, size_t vertex) {
    vertex_set past = oracle_past(&program.oracle, set, VIEW_SHARED);
    return set_has(&past, vertex);
}

static bool would_hang(vertex_set awaited) {
    for (size_t i = 0; i < program.unmet_count; i++)
        if (follows_vertex(awaited, program.unmet[i].vertex))
            return true;
    return false;
}

static void learn(vertex_set awaited) {
    program.known = set_union(program.known, oracle_past(&program.oracle, awaited, VIEW_SHARED));
    calling_thread()->known = set_union(calling_thread()->known, oracle_past(&program.oracle, awaited, VIEW_APART));
}

static void meet_wait(struct random_stream *stream) {
    struct unmet_wait *wait = program.unmet_count ? &program.unmet[roll((unsigned)program.unmet_count)] : NULL;
    if (!wait || follows_vertex(next_follows(stream), wait->vertex))
        return;
    oracle_add_edge(&program.oracle, enqueue_empty(stream, (vertex_set){0}), wait->vertex);
    value(RECORD_VALUE_WRITE, stream->handle, wait->flag, 1);
    *wait = program.unmet[--program.unmet_count];
}

static void meet_wait_from_new_stream(void) {
    static struct random_stream spare;
    spare = (struct random_stream){.handle = new_stream(STREAM_NON_BLOCKING)};
    meet_wait(&spare);
}

static void finish_copy(struct random_thread *thread) {
    while (would_hang(next_follows(thread->stream)))
        meet_wait_from_new_stream();
    struct work work = random_work();
    if (work.kind != WORK_TRANSFER)
        work = (struct work){.operand = operand(ACCESS_READ, MEMORY_DEVICE, program.memory, 0)};
    bool reads = work.operand.mode == ACCESS_READ;
    struct operand_item ends[2];
    ends[!reads] = work.operand;
    ends[reads] = operand(reads ? ACCESS_WRITE : ACCESS_READ, MEMORY_PINNED, new_memory(MEMORY_PINNED, 1), 1);
    script.line = work.vertex.line;
    struct call call = script_call(0);
    work.vertex.began = call.began = thread->wait.call.began;
    script_send(RECORD_TRANSFER, &(struct transfer_record){.call = call, thread->stream->handle, COUNT_OF(ends)}, ends,
                sizeof ends);
    size_t copy = enqueue(thread->stream, work.vertex, (vertex_set){0});
    set_add(&program.known, copy);
    set_add(&thread->known, copy);
}

static void finish_call(struct random_thread *thread) {
    switch_to(thread);
    if (thread->call == CALL_COPY) {
        finish_copy(thread);
    } else {
        thread->wait.call.ended = script_call(0).ended;
        script_send(RECORD_WAIT_END, &thread->wait, NULL, 0);
    }
    learn(thread->awaited);
    thread->stream = NULL;
}

static void begin_call(struct random_stream *stream, unsigned event) {
    struct random_thread *thread = program.thread;
    thread->call = roll(3);
    enum wait_scope scope = thread->call == CALL_COPY ? WAIT_STREAM : roll(thread->call == CALL_WAIT ? 3 : 2);
    bool follows_others = thread->call == CALL_COPY || stream == program.streams;
    thread->awaited = scope == WAIT_CONTEXT ? program.all
                      : scope == WAIT_EVENT ? program.events[event]
                      : follows_others      ? next_follows(stream)
                                            : stream->latest;
    if (would_hang(thread->awaited))
        return;
    static const uint32_t flags[] = {[CALL_QUERY] = WAIT_QUERY, [CALL_COPY] = WAIT_TEACHES_NOTHING};
    const uint64_t handles[] = {stream->handle, program.event_handles[event], script.context};
    thread->wait = (struct wait_record){.call = script_call(flags[thread->call]), handles[scope], scope};
    thread->stream = stream;
    if (thread->call != CALL_QUERY)
        script_send(RECORD_WAIT_BEGIN, &thread->wait, NULL, 0);
    if (roll(2) || (thread->call != CALL_WAIT && !(program.traits & TRAIT_OVERLAPPED_CALLS)))
        finish_call(thread);
}

static void touch_from_host(void) {
    unsigned start = roll(ORACLE_BYTES);
    enum access_mode mode = roll(2) ? ACCESS_READ : ACCESS_WRITE;
    struct vertex vertex = {.line = script.line = 800 + roll(SITES), .by_host = true};
    host_touches(mode, program.memory + start, 1, 0);
    vertex.began = script.time;
    vertex.bytes[mode] = (byte_set)1 << start;
    size_t access = add_vertex(vertex, (vertex_set){0});
    set_add(&program.known, access);
    for (size_t i = 0; i < THREADS; i++)
        set_add(&program.threads[i].known, access);
}

static void write_counter(struct random_stream *stream) {
    if (!stream->write_count || !(program.traits & TRAIT_COUNTERS)) {
        stream->counter = new_memory(MEMORY_DEVICE, sizeof(uint32_t));
        stream->write_count = 0;
    }
    stream->writes[stream->write_count++] = enqueue_empty(stream, (vertex_set){0});
    value(RECORD_VALUE_WRITE, stream->handle, stream->counter, stream->write_count);
}

static void wait_for_counter(struct random_stream *stream, const struct random_stream *writer) {
    if (!writer->write_count)
        return;
    size_t index = roll((unsigned)writer->write_count);
    enqueue_empty(stream, set_of(writer->writes[index]));
    value(RECORD_VALUE_WAIT, stream->handle, writer->counter, index + 1);
}

static void wait_first(struct random_stream *stream) {
    if (!(program.traits & TRAIT_WAITS_FIRST))
        return;
    uint64_t flag = new_memory(MEMORY_DEVICE, sizeof(uint32_t));
    size_t wait = enqueue_empty(stream, (vertex_set){0});
    program.unmet[program.unmet_count++] = (struct unmet_wait){wait, flag};
    value(RECORD_VALUE_WAIT, stream->handle, flag, 1);
}

// A query of the legacy stream is known to cover all of a stream that is destroyed while it lasts.
static void replace_stream(struct random_stream *stream) {
    for (const struct random_thread *thread = program.threads; thread < program.threads + THREADS; thread++)
        if (thread->stream == stream || (thread->stream == program.streams && thread->call == CALL_QUERY))
            return;
    if (stream->handle > STREAM_HANDLE_PER_THREAD) {
        script_handle(RECORD_STREAM_END, stream->handle, 0);
        make_stream(stream);
    }
}

static void step(void) {
    unsigned index = roll(1 + CREATED_STREAMS + 1), event = roll(EVENTS), choice = roll(40);
    switch_to(&program.threads[roll(THREADS)]);
    struct random_stream *stream = &program.streams[index > CREATED_STREAMS ? index + script.thread - 1 : index];
    if (program.thread->stream) {
        finish_call(program.thread);
    } else if (choice < 9) {
        struct work work = random_work();
        send_work(stream->handle, &work);
        enqueue(stream, work.vertex, (vertex_set){0});
    } else if (choice < 14) {
        program.events[event] = set_of(enqueue_empty(stream, (vertex_set){0}));
        pair(RECORD_EVENT_RECORD, stream->handle, program.event_handles[event]);
    } else if (choice < 20) {
        enqueue_empty(stream, program.events[event]);
        pair(RECORD_EVENT_WAIT, stream->handle, program.event_handles[event]);
    } else if (choice < 26) {
        begin_call(stream, event);
    } else if (choice < 28) {
        write_counter(stream);
    } else if (choice < 31) {
        wait_for_counter(stream, &program.streams[roll(STREAMS)]);
    } else if (choice < 33) {
        wait_first(stream);
    } else if (choice < 36) {
        meet_wait(stream);
    } else if (choice == 36) {
        launch_graph(&program.graphs[roll(GRAPHS)], stream);
    } else if (choice == 37) {
        toggle_node(&program.graphs[roll(GRAPHS)], roll(GRAPH_NODES));
    } else if (choice == 38) {
        touch_from_host();
    } else {
        replace_stream(stream);
    }
}

// The script has begun.
static void random_program_begin(uint64_t seed, unsigned traits) {
    memset(&program, 0, sizeof program);
    program.random = seed;
    program.traits = traits;
    switch_to(program.threads);
    program.memory = new_memory(MEMORY_DEVICE, ORACLE_BYTES);
    program.spread = define_kernel("spread", SPREAD_PTX);
    program.tally = define_kernel("tally", TALLY_PTX);
    program.streams->handle = STREAM_HANDLE_LEGACY;
    for (size_t i = 1; i < STREAMS; i++) {
        if (i <= CREATED_STREAMS)
            make_stream(&program.streams[i]);
        else
            program.streams[i] = (struct random_stream){STREAM_HANDLE_PER_THREAD, .is_blocking = true};
    }
    for (size_t i = 0; i < EVENTS; i++) {
        program.event_handles[i] = new_event();
        if (!(traits & TRAIT_FRESH_EVENTS)) {
            program.events[i] = set_of(enqueue_empty(&program.streams[1], (vertex_set){0}));
            pair(RECORD_EVENT_RECORD, program.streams[1].handle, program.event_handles[i]);
        }
    }
    for (size_t i = 0; i < HABITS; i++)
        program.habits[i] = fresh_work();
    for (size_t i = 0; i < GRAPHS; i++)
        make_graph(&program.graphs[i]);
}

// Returns false when the oracle has room for no more than the program's end.
static bool random_program_step(void) {
    step();
    return program.oracle.count + GRAPH_NODES + THREADS + program.unmet_count + 4 < VERTICES_MAX;
}

// Every call returns, and every wait for a value gets its write.
static void random_program_end(void) {
    for (size_t i = 0; i < THREADS; i++)
        if (program.threads[i].stream)
            finish_call(&program.threads[i]);
    while (program.unmet_count)
        meet_wait_from_new_stream();
}
