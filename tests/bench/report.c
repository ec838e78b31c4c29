// report STREAMSAN [WORKLOAD...]: pipes made-up programs of 1 and 10 million operations into `streamsan report`,
// and prints the processor time and peak memory that it takes. It needs no GPU.
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/script.h"

enum { BYTES = 256, LIVE_STREAMS = 1000, BRIEF_STREAMS = 100000, ALLOCATIONS = 100000, GRAPH_NODES = 1000, SLOTS = 64 };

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

#define WORKLOAD(function) \
    { #function, function }
static const struct workload {
    const char *name;
    void (*write)(uint64_t operations);
} workloads[] = {
    WORKLOAD(pipeline),         WORKLOAD(without_ptx),      WORKLOAD(never_synchronised), WORKLOAD(ever_new_ranges),
    WORKLOAD(growing_buffer),   WORKLOAD(forgotten_stream), WORKLOAD(live_streams),       WORKLOAD(brief_streams),
    WORKLOAD(live_allocations), WORKLOAD(repeated_bug),     WORKLOAD(graph_replay),
};

static void write_record(void *file, const struct record *record) {
    record_count++;
    trace_write(file, record);
}

static pid_t start_report(const char *command, FILE **input) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        exit(1);
    fcntl(ends[1], F_SETPIPE_SZ, 1 << 20);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[0], STDIN_FILENO);
        execl(command, command, "report", "--log-file=/dev/null", "--fail-on=never", "/dev/stdin", NULL);
        _exit(1);
    }
    close(ends[0]);
    *input = fdopen(ends[1], "w");
    setvbuf(*input, NULL, _IOFBF, 1 << 18);
    return child;
}

static void measure(const char *command, const struct workload *workload, uint64_t operations) {
    FILE *input;
    pid_t child = start_report(command, &input);
    record_count = 0;
    trace_write_header(input);
    script_begin(write_record, input, 0);
    one = new_stream(STREAM_NON_BLOCKING);
    other = new_stream(STREAM_NON_BLOCKING);
    memory = new_memory(MEMORY_DEVICE, (SLOTS + 1) * BYTES);
    kernel = new_kernel("fill", FILL_PTX);
    workload->write(operations);
    script_end();
    fclose(input);
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status != 0) {
        fprintf(stderr, "%s: the report failed\n", workload->name);
        exit(1);
    }
    double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                     (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    printf("  %6.2f s %4ld MiB %5.1f M/s", seconds, usage.ru_maxrss / 1024,
           (double)(record_count > operations ? record_count : operations) / seconds / 1e6);
    fflush(stdout);
}

int main(int count, char **arguments) {
    printf("%-20s%29s%29s\n", "workload", "1 million operations", "10 million operations");
    for (const struct workload *workload = workloads; count > 1 && workload < workloads + COUNT_OF(workloads);
         workload++) {
        bool wanted = count == 2;
        for (int i = 2; i < count; i++)
            wanted |= strcmp(arguments[i], workload->name) == 0;
        if (!wanted)
            continue;
        printf("%-20s", workload->name);
        measure(arguments[1], workload, 1000000);
        measure(arguments[1], workload, 10000000);
        putchar('\n');
    }
    return count < 2;
}
