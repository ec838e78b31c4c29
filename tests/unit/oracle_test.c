// Random programs, judged twice: by the clocks and the range map, and by plain reachability over explicit edges with
// a bit for each byte. Every conflict found must be real, and a program with a real one must have some found.
#include "support/verdict.h"

enum { PROGRAMS = 4000, STEPS = 60, NODES_MAX = 256, STREAMS = 5, EVENTS = 3, MEMORY = 128, GRAPH_NODES = 4 };

typedef unsigned __int128 byte_set;
typedef struct {
    bool has[NODES_MAX];
} node_set;

struct work {
    struct operand_item operand;
    byte_set bytes;
};

static struct {
    uint64_t random;
    size_t count;
    node_set after[NODES_MAX]; // all that each node follows, itself included
    struct work work[NODES_MAX];
    uint64_t began[NODES_MAX], launched[NODES_MAX];
    node_set host, all, blocking, streams[STREAMS], events[EVENTS], graph_done;
    uint64_t stream_handles[STREAMS], event_handles[EVENTS], memory, exec;
    bool is_blocking[STREAMS]; // stream 0 is the legacy one
    struct work graph_work[GRAPH_NODES];
    uint64_t graph_began[GRAPH_NODES];
    bool graph_edges[GRAPH_NODES][GRAPH_NODES];
    struct process process;
    size_t found, false_found;
} world;

static unsigned roll(unsigned sides) {
    world.random = hash_word(world.random, 1);
    return (unsigned)(world.random >> 33) % sides;
}

static void absorb(node_set *set, const node_set *more) {
    for (size_t i = 0; i < NODES_MAX; i++)
        set->has[i] |= more->has[i];
}

static struct work random_work(void) {
    unsigned width = 1 + roll(6), stride = width + roll(8), rows = 1 + roll(3);
    unsigned start = roll(MEMORY - (rows - 1) * stride - width + 1);
    struct work work = {operand(roll(2) ? ACCESS_READ : ACCESS_WRITE, MEMORY_DEVICE, world.memory + start, width), 0};
    work.operand.region.steps[0] = (struct region_step){stride, rows};
    for (unsigned i = 0; i < rows * width; i++)
        work.bytes |= (byte_set)1 << (start + i / width * stride + i % width);
    return work;
}

static size_t add_node(const node_set *after, struct work work) {
    size_t node = world.count++;
    world.after[node] = *after;
    absorb(&world.after[node], &world.host);
    world.after[node].has[node] = true;
    world.work[node] = work;
    return node;
}

static node_set *enqueue(unsigned stream, const node_set *extra, struct work work) {
    node_set *own = &world.streams[stream];
    if (extra)
        absorb(own, extra);
    if (stream == 0)
        absorb(own, &world.blocking);
    else if (world.is_blocking[stream])
        absorb(own, &world.streams[0]);
    *own = world.after[add_node(own, work)];
    absorb(&world.all, own);
    if (world.is_blocking[stream])
        absorb(&world.blocking, own);
    return own;
}

static void make_stream(unsigned stream) {
    world.is_blocking[stream] = roll(2);
    world.streams[stream] = (node_set){0};
    world.stream_handles[stream] = new_stream(world.is_blocking[stream] ? 0 : STREAM_NON_BLOCKING);
}

static void make_graph(void) {
    uint64_t nodes[GRAPH_NODES];
    uint32_t edges[2 * GRAPH_NODES * GRAPH_NODES], count = 0;
    for (uint32_t to = 0; to < GRAPH_NODES; to++) {
        world.graph_work[to] = random_work();
        begin_node();
        transfer(0, TRANSFER_ASYNC, &world.graph_work[to].operand, 1);
        world.graph_began[to] = script.time;
        nodes[to] = end_node();
        for (uint32_t from = 0; from < to; from++) {
            if ((world.graph_edges[from][to] = roll(2))) {
                edges[count++] = from;
                edges[count++] = to;
            }
        }
    }
    world.exec = instantiate(nodes, GRAPH_NODES, edges, count / 2);
}

static void launch_graph(unsigned stream) {
    node_set start = *enqueue(stream, &world.graph_done, (struct work){0});
    size_t first = world.count;
    for (size_t to = 0; to < GRAPH_NODES; to++) {
        node_set after = start;
        for (size_t from = 0; from < to; from++)
            if (world.graph_edges[from][to])
                absorb(&after, &world.after[first + from]);
        size_t node = add_node(&after, world.graph_work[to]);
        world.began[node] = world.graph_began[to];
        world.launched[node] = script.time + 10;
        absorb(&world.graph_done, &world.after[node]);
    }
    enqueue(stream, &world.graph_done, (struct work){0});
    pair(RECORD_GRAPH_LAUNCH, world.stream_handles[stream], world.exec);
}

static void step(void) {
    unsigned stream = roll(STREAMS), event = roll(EVENTS), choice = roll(24);
    uint64_t handle = world.stream_handles[stream];
    if (choice < 6) {
        struct work work = random_work();
        world.began[world.count] = script.time + 10;
        enqueue(stream, NULL, work);
        transfer(handle, TRANSFER_ASYNC, &work.operand, 1);
    } else if (choice < 11) {
        world.events[event] = *enqueue(stream, NULL, (struct work){0});
        pair(RECORD_EVENT_RECORD, handle, world.event_handles[event]);
    } else if (choice < 17) {
        enqueue(stream, &world.events[event], (struct work){0});
        pair(RECORD_EVENT_WAIT, handle, world.event_handles[event]);
    } else if (choice < 19) {
        absorb(&world.host, &world.streams[stream]);
        absorb(&world.host, stream ? &world.host : &world.blocking);
        host_waits(WAIT_STREAM, handle, roll(2) ? WAIT_QUERY : 0);
    } else if (choice == 19) {
        absorb(&world.host, &world.events[event]);
        host_waits(WAIT_EVENT, world.event_handles[event], 0);
    } else if (choice == 20) {
        absorb(&world.host, &world.all);
        host_waits(WAIT_CONTEXT, script.context, 0);
    } else if (choice == 21) {
        launch_graph(stream);
    } else if (stream) {
        script_handle(RECORD_STREAM_END, handle, 0);
        make_stream(stream);
    }
}

static bool races(size_t a, size_t b) {
    return world.work[a].bytes & world.work[b].bytes && !world.after[a].has[b] && !world.after[b].has[a] &&
           access_modes_conflict(world.work[a].operand.mode, world.work[b].operand.mode);
}

static size_t node_of(const struct operation *operation) {
    size_t node = 0;
    while (world.began[node] != operation->call.began || world.launched[node] != operation->run.call.began)
        node++;
    return node;
}

static void on_conflict(struct observer *self, const struct conflict *conflict) {
    (void)self;
    size_t a = node_of(conflict->earlier.operation), b = node_of(conflict->later.operation);
    byte_set shared = (byte_set)1 << (conflict->shared - world.memory);
    world.found++;
    world.false_found += !races(a, b) || !(world.work[a].bytes & world.work[b].bytes & shared) ||
                         conflict->certainty != CERTAINTY_EXACT || conflict->known != GRADE_NONE;
}

static void take(void *process, const struct record *record) {
    process_take(process, record);
}

static bool any_race_since(size_t first) {
    for (size_t later = first; later < world.count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            if (races(earlier, later))
                return true;
    return false;
}

// Returns whether the program has a race.
static bool check_program(uint64_t seed) {
    struct observer observer = observer_of_nothing;
    struct coverage coverage = {0};
    bool racy = false;
    observer.conflict = on_conflict;
    memset(&world, 0, sizeof world);
    world.random = seed;
    process_init(&world.process, 1, &observer, &coverage, (struct frame_source){0});
    script_begin(take, &world.process, 0);
    world.memory = new_memory(MEMORY_DEVICE, MEMORY);
    world.stream_handles[0] = STREAM_HANDLE_LEGACY;
    for (unsigned stream = 1; stream < STREAMS; stream++)
        make_stream(stream);
    for (size_t event = 0; event < EVENTS; event++)
        world.event_handles[event] = new_event();
    make_graph();
    for (int i = 0, steps = 1 + (int)roll(STEPS); i < steps && world.count + GRAPH_NODES + 2 < NODES_MAX; i++) {
        size_t first = world.count;
        step();
        racy |= any_race_since(first);
        if (world.false_found || racy != (world.found > 0))
            fail_msg("seed %d, step %d: %s", (int)seed, i, world.false_found ? "a false conflict" : "a missed race");
    }
    process_end(&world.process);
    process_free(&world.process);
    coverage_free(&coverage);
    return racy;
}

TEST(clocks_and_range_map_agree_with_reachability) {
    size_t racy = 0;
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++)
        racy += check_program(seed);
    // Both kinds of program must be common, or the agreement would mean little.
    assert_in_range(racy, PROGRAMS / 5, PROGRAMS * 4 / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clocks_and_range_map_agree_with_reachability),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
