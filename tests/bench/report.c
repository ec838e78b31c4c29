// report STREAMSAN [--beside=OTHER] [WORKLOAD...]: saves made-up programs of 1 and 10 million operations as traces,
// and prints the processor time and peak memory that `streamsan report` takes on each. Beside another build of the
// command, the two take turns on the longer trace. It needs no GPU.
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "support/script.h"

enum { BYTES = 256, LIVE_STREAMS = 1000, BRIEF_STREAMS = 100000, ALLOCATIONS = 100000, GRAPH_NODES = 1000, SLOTS = 64 };

enum { ROUNDS = 3 };

static uint64_t record_count, one, other, memory;
static uint32_t kernel;

// Two streams pass slots back and forth through events, and the host waits now and then.
static void pipeline(uint64_t operations) {
    uint64_t filled = new_event(), consumed = new_event();
    for (uint64_t i = 0; i < operations / 6; i++) {
        WAIT(one, consumed);
        AT(writes(one, memory + i % SLOTS * BYTES, BYTES));
        RECORD(filled, one);
        WAIT(other, filled);
        AT(launch(other, kernel, memory + i % SLOTS * BYTES, 0));
        RECORD(consumed, other);
        if (i % 100 == 0)
            SYNCHRONISE(other);
    }
}

static void without_ptx(uint64_t operations) {
    uint32_t opaque = new_kernel("opaque", "");
    for (uint64_t i = 0; i < operations; i++) {
        AT(launch(one, opaque, memory + i % SLOTS * BYTES, 0));
        if (i % 250 == 0)
            SYNCHRONISE(one);
    }
}

static void never_synchronised(uint64_t operations) {
    for (uint64_t i = 0; i < operations; i++)
        AT(launch(one, kernel, memory + i % SLOTS * BYTES, 0));
}

static void ever_new_ranges(uint64_t operations) {
    uint64_t huge = new_memory(MEMORY_DEVICE, operations * BYTES);
    for (uint64_t i = 0; i < operations; i++)
        AT(launch(one, kernel, huge + i * BYTES, 0));
}

// Each step appends a piece and reads all so far, as a cache of past keys is used.
static void growing_buffer(uint64_t operations) {
    enum { PIECES = 50000 };
    uint64_t whole = new_memory(MEMORY_DEVICE, PIECES * BYTES);
    for (uint64_t i = 0; i < operations / 2; i++) {
        AT(writes(one, whole + i % PIECES * BYTES, BYTES));
        AT(reads(one, whole, (i % PIECES + 1) * BYTES));
    }
}

static void forgotten_stream(uint64_t operations) {
    for (uint64_t i = 0; i < operations / 3; i++) {
        AT(launch(one, kernel, memory + i % SLOTS * BYTES, 0));
        AT(launch(other, kernel, memory + SLOTS * BYTES, 0));
        SYNCHRONISE(other);
    }
}

// Each reads one shared table and writes its own slot.
static void live_streams(uint64_t operations) {
    uint64_t streams[LIVE_STREAMS], slots = new_memory(MEMORY_DEVICE, LIVE_STREAMS * BYTES);
    for (size_t i = 0; i < LIVE_STREAMS; i++)
        streams[i] = new_stream(0);
    for (uint64_t i = 0; i < operations / 2; i++) {
        AT(reads(streams[i % LIVE_STREAMS], memory, BYTES));
        AT(launch(streams[i % LIVE_STREAMS], kernel, slots + i % LIVE_STREAMS * BYTES, 0));
        if (i % 10000 == 0)
            AT(writes(STREAM_HANDLE_LEGACY, memory, BYTES));
    }
}

// Each is destroyed with its work pending, and only the legacy stream orders it with the next.
static void brief_streams(uint64_t operations) {
    for (uint64_t made = 0; made < operations / 10 && made < BRIEF_STREAMS; made++) {
        uint64_t stream = new_stream(0);
        for (uint64_t i = 0; i < operations / BRIEF_STREAMS; i++)
            AT(launch(stream, kernel, memory, 0));
        script_handle(RECORD_STREAM_END, stream, 0);
        AT(reads(STREAM_HANDLE_LEGACY, memory, BYTES));
    }
}

static void live_allocations(uint64_t operations) {
    uint64_t first = script.next_address;
    for (size_t i = 0; i < ALLOCATIONS; i++)
        new_memory(MEMORY_DEVICE, BYTES);
    for (uint64_t i = 0; i < operations; i++) {
        AT(launch(one, kernel, first + i * 7919 % ALLOCATIONS * BYTES, 0));
        if (i % 1000 == 0)
            SYNCHRONISE(one);
    }
}

static void repeated_bug(uint64_t operations) {
    for (uint64_t i = 0; i < operations / 2; i++) {
        AT(writes(one, memory, BYTES));
        AT(launch(other, kernel, memory, 0));
    }
}

// An operation here is a node that runs.
static void graph_replay(uint64_t operations) {
    uint64_t nodes[GRAPH_NODES];
    uint32_t edges[2 * GRAPH_NODES];
    for (uint32_t i = 0; i < GRAPH_NODES; i++) {
        begin_node();
        AT(launch(0, kernel, memory + i % SLOTS * BYTES, 0));
        nodes[i] = end_node();
        edges[2 * i] = i;
        edges[2 * i + 1] = i + 1;
    }
    uint64_t exec = instantiate(nodes, GRAPH_NODES, edges, GRAPH_NODES - 1);
    for (uint64_t i = 0; i < operations / GRAPH_NODES; i++)
        LAUNCH_GRAPH(exec, one);
}

// An operation here is a block's whole life. A graph holds one, so each has its value followed too.
static void pool_blocks(uint64_t operations) {
    uint64_t held = AT(place(MEMORY_BLOCK, memory + SLOTS * BYTES, BYTES, 0));
    begin_node();
    AT(launch(0, kernel, held, 0));
    end_node();
    for (uint64_t i = 0; i < operations; i++) {
        uint64_t block = AT(place(MEMORY_BLOCK, memory + i % SLOTS * BYTES, BYTES, 0));
        AT(launch(one, kernel, block, 0));
        AT(take_away(MEMORY_BLOCK, block, 0));
    }
}

#define WORKLOAD(function) \
    { #function, function }
static const struct workload {
    const char *name;
    void (*write)(uint64_t operations);
} workloads[] = {
    WORKLOAD(pipeline),         WORKLOAD(without_ptx),      WORKLOAD(never_synchronised), WORKLOAD(ever_new_ranges),
    WORKLOAD(growing_buffer),   WORKLOAD(forgotten_stream), WORKLOAD(live_streams),       WORKLOAD(brief_streams),
    WORKLOAD(live_allocations), WORKLOAD(repeated_bug),     WORKLOAD(graph_replay),       WORKLOAD(pool_blocks),
};

static void write_record(void *file, const struct record *record) {
    record_count++;
    trace_write(file, record);
}

static char trace[] = "/tmp/streamsan-bench-XXXXXX";

static void remove_trace(void) {
    unlink(trace);
}

static void save(const struct workload *workload, uint64_t operations) {
    FILE *file = fopen(trace, "w");
    record_count = 0;
    // The programs need no later format, and an older build beside this one may read none.
    trace_write_header(file, 1);
    script_begin(write_record, file, 0);
    one = new_stream(STREAM_NON_BLOCKING);
    other = new_stream(STREAM_NON_BLOCKING);
    memory = new_memory(MEMORY_DEVICE, (SLOTS + 1) * BYTES);
    kernel = new_kernel("fill", FILL_PTX);
    workload->write(operations);
    script_end();
    // Writing it back would otherwise run beside the command.
    if (fflush(file) != 0 || ferror(file) || fdatasync(fileno(file)) != 0 || fclose(file) != 0) {
        perror(trace);
        exit(1);
    }
    record_count = record_count > operations ? record_count : operations;
}

struct cost {
    double seconds;
    long mebibytes;
};

static struct cost run(const char *command) {
    pid_t child = fork();
    if (child == 0) {
        execl(command, command, "report", "--log-file=/dev/null", "--fail-on=never", trace, NULL);
        _exit(1);
    }
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status != 0) {
        fprintf(stderr, "\n%s report failed\n", command);
        exit(1);
    }
    return (struct cost){(double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                             (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
                         usage.ru_maxrss / 1024};
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Sorts them.
static double median_of(double *values) {
    qsort(values, ROUNDS, sizeof *values, by_value);
    return values[ROUNDS / 2];
}

// `beside` may be NULL.
static void measure(const char *command, const char *beside) {
    double seconds[ROUNDS], ratios[ROUNDS];
    struct cost cost;
    for (size_t round = 0; round < ROUNDS; round++) {
        cost = run(command);
        seconds[round] = cost.seconds;
        ratios[round] = beside ? run(beside).seconds / cost.seconds : 0;
    }
    double time = median_of(seconds), ratio = median_of(ratios);
    printf("  %6.2f s %4ld MiB %5.1f M/s", time, cost.mebibytes, (double)record_count / time / 1e6);
    if (beside)
        printf("  %5.2fx (%.2f to %.2f)", ratio, ratios[0], ratios[ROUNDS - 1]);
    fflush(stdout);
}

int main(int count, char **arguments) {
    const char *beside = count > 2 && starts_with(arguments[2], "--beside=") ? strchr(arguments[2], '=') + 1 : NULL;
    int first_name = beside ? 3 : 2;
    if (count < 2 || mkstemp(trace) < 0 || atexit(remove_trace) != 0)
        return 1;
    printf("%-20s%29s%29s%s\n", "workload", "1 million operations", "10 million operations",
           beside ? "  faster than the other" : "");
    for (const struct workload *workload = workloads; workload < workloads + COUNT_OF(workloads); workload++) {
        bool wanted = count == first_name;
        for (int i = first_name; i < count; i++)
            wanted |= strcmp(arguments[i], workload->name) == 0;
        if (!wanted)
            continue;
        printf("%-20s", workload->name);
        save(workload, 1000000);
        measure(arguments[1], NULL);
        save(workload, 10000000);
        measure(arguments[1], beside);
        putchar('\n');
    }
    return 0;
}
