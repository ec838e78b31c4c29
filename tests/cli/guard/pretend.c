#include "cli/guard/pretend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "arch/machine.h"

enum { CONTEXT = 0x500, NODE = 0x600, GRAPH = 0x700, KERNEL = 1, CASE_LIMIT = 128, DEVICE_SLICE = 8 << 20 };

static const uint64_t device_start = 0x100000000000, device_size = (uint64_t)1 << 40;

static struct {
    const char *name;
    void (*run)(void);
} cases[CASE_LIMIT];
static size_t case_count;

void expectation_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    _exit(3);
}

void add_case(const char *name, void (*run)(void)) {
    EXPECT(case_count < CASE_LIMIT);
    cases[case_count].name = name;
    cases[case_count++].run = run;
}

struct call call_named(const char *name, uint32_t flags) {
    struct call call = streamsan_call(name);
    call.context = CONTEXT;
    call.flags = flags;
    return call;
}

void declare_memory(enum memory_kind memory, void *start, size_t size) {
    struct memory_record record = {
        {.type = RECORD_ALLOC}, call_named("cuMemAlloc", 0), .address = (uintptr_t)start, size, .memory = memory};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

char *alias_of(void *host) {
    struct memory_record record = {{.type = RECORD_ALLOC},
                                   call_named("cuMemHostGetDevicePointer", 0),
                                   .address = device_start + device_size,
                                   .backing = (uintptr_t)host,
                                   .memory = MEMORY_ALIAS};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
    return (char *)record.address;
}

char *allocate(enum memory_kind memory, size_t size) {
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    EXPECT(start != MAP_FAILED);
    declare_memory(memory, start, size);
    return start;
}

char *pinned(size_t size) {
    return allocate(MEMORY_PINNED, size);
}

// Each copy gets device memory of its own, so that copies never race with each other there.
char *device_memory(void) {
    static _Atomic uint64_t slices;
    return (char *)(device_start + slices++ * DEVICE_SLICE % device_size);
}

static void send_wait(enum record_type type, enum wait_scope scope, uint64_t handle, uint32_t flags) {
    struct wait_record record = {{.type = type}, call_named("cuStreamSynchronize", flags), handle, .scope = scope};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

void wait_for(enum wait_scope scope, uint64_t handle) {
    send_wait(RECORD_WAIT_BEGIN, scope, handle, 0);
    send_wait(RECORD_WAIT_END, scope, handle, 0);
}

void synchronize(uint64_t stream) {
    wait_for(WAIT_STREAM, stream);
}

void free_memory(void *start, size_t size) {
    struct memory_record record = {{.type = RECORD_FREE}, call_named("cuMemFreeHost", 0), .address = (uintptr_t)start};
    send_wait(RECORD_WAIT_BEGIN, WAIT_EVERYTHING, record.address, WAIT_IN_PRACTICE);
    EXPECT(is_writable(start) && munmap(start, size) == 0);
    send_wait(RECORD_WAIT_END, WAIT_EVERYTHING, record.address, WAIT_IN_PRACTICE);
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

struct copy {
    struct transfer_record record;
    struct operand_item from, to;
};

static struct copy copy_of(uint64_t stream, struct region host, bool uploads) {
    struct operand_item near = {host, .memory = MEMORY_PINNED};
    uint64_t size = host.width * (host.steps[0].count ? host.steps[0].count : 1);
    struct operand_item far = {region_of_range((uintptr_t)device_memory(), size), .memory = MEMORY_DEVICE};
    if ((host.start - device_start) < device_size)
        near.memory = MEMORY_DEVICE;
    struct copy copy = {
        {{sizeof copy, RECORD_TRANSFER, 0}, call_named("cuMemcpyAsync", TRANSFER_ASYNC), stream, .count = 2},
        uploads ? near : far,
        uploads ? far : near};
    copy.to.mode = ACCESS_WRITE;
    return copy;
}

static void send_copy(struct copy copy) {
    streamsan_driver_entered();
    streamsan_emit(&copy.record.head, sizeof copy, NULL, 0);
    streamsan_driver_left();
}

void upload(uint64_t stream, const void *source, size_t size) {
    send_copy(copy_of(stream, region_of_range((uintptr_t)source, size), true));
}

void download(uint64_t stream, void *target, size_t size) {
    send_copy(copy_of(stream, region_of_range((uintptr_t)target, size), false));
}

void download_rows(uint64_t stream, void *target, size_t width, size_t pitch, size_t rows) {
    send_copy(copy_of(stream, (struct region){(uintptr_t)target, width, {{pitch, rows}}}, false));
}

void download_in_large_batch(uint64_t stream, void *target, size_t size, bool starved) {
    enum { OPERANDS = 2 * ((1 << 20) / sizeof(struct operand_item[2]) + 1) };
    static struct operand_item operands[OPERANDS];
    struct copy last = copy_of(stream, region_of_range((uintptr_t)target, size), false);
    uintptr_t elsewhere = (uintptr_t)device_memory();
    for (size_t i = 0; i < OPERANDS; i++)
        operands[i] = (struct operand_item){region_of_range(elsewhere + i, 1), i % 2 ? ACCESS_WRITE : ACCESS_READ,
                                            .memory = MEMORY_DEVICE};
    operands[OPERANDS - 2] = last.from;
    operands[OPERANDS - 1] = last.to;
    last.record.count = OPERANDS;
    struct rlimit limit;
    EXPECT(getrlimit(RLIMIT_AS, &limit) == 0);
    EXPECT(!starved || setrlimit(RLIMIT_AS, &(struct rlimit){0, limit.rlim_max}) == 0);
    streamsan_emit(&last.record.head, sizeof last.record, operands, sizeof operands);
    EXPECT(setrlimit(RLIMIT_AS, &limit) == 0);
}

void launch(uint64_t stream, const void *argument) {
    struct launch_record record = {
        {.type = RECORD_LAUNCH}, call_named("cuLaunchKernel", 0), stream, {1, 1, 1}, {1, 1, 1}, KERNEL,
        sizeof argument};
    streamsan_emit(&record.head, sizeof record, &argument, sizeof argument);
}

void instantiate_download(uint64_t exec, void *target, size_t size) {
    struct copy copy = copy_of(0, region_of_range((uintptr_t)target, size), false);
    struct node_record node = {{.type = RECORD_NODE}, call_named("cuGraphAddNode", 0), NODE, .count = sizeof copy};
    streamsan_emit(&node.head, sizeof node, &copy, sizeof copy);
    struct shape_item shape = {.from = NODE, .kind = SHAPE_NODE};
    struct exec_record record = {{.type = RECORD_EXEC}, call_named("cuGraphInstantiate", 0), exec, GRAPH, .count = 1};
    streamsan_emit(&record.head, sizeof record, &shape, sizeof shape);
}

void disable_download(uint64_t exec) {
    struct node_enable_record record = {
        {.type = RECORD_NODE_ENABLE}, call_named("cuGraphNodeSetEnabled", 0), exec, NODE};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

void send_pair(enum record_type type, uint64_t stream, uint64_t object) {
    struct pair_record record = {{.type = type}, call_named("cuCall", 0), stream, object};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

void send_handle(enum record_type type, uint64_t handle) {
    uint32_t flags = type == RECORD_STREAM ? STREAM_NON_BLOCKING : 0;
    struct handle_record record = {{.type = type}, call_named("cuCall", flags), handle};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

// Passes a byte through a pipe.
static bool kernel_can_copy(const void *from, void *to) {
    int ends[2];
    EXPECT(pipe(ends) == 0);
    bool can =
        SYSTEM_CALL(write, ends[1], (uintptr_t)from, 1) == 1 && SYSTEM_CALL(read, ends[0], (uintptr_t)to, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return can;
}

bool is_readable(const void *address) {
    char copy;
    return kernel_can_copy(address, &copy);
}

bool is_writable(void *address) {
    return kernel_can_copy(address, address);
}

static void start_cuda(void) {
    EXPECT(streamsan_start());
    struct context_record context = {{.type = RECORD_CONTEXT}, CONTEXT, .kind = CONTEXT_PRIMARY};
    streamsan_emit(&context.head, sizeof context, NULL, 0);
    struct {
        struct kernel_record record;
        struct parameter_item parameter;
        char name[8];
    } kernel = {{{.type = RECORD_KERNEL}, KERNEL, .count = 1}, {0, sizeof(void *)}, "work"};
    streamsan_emit(&kernel.record.head, sizeof kernel, NULL, 0);
    send_handle(RECORD_STREAM, STREAM);
    send_handle(RECORD_STREAM, OTHER_STREAM);
    send_handle(RECORD_EVENT, EVENT);
    declare_memory(MEMORY_DEVICE, (void *)device_start, device_size);
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 2 && i < case_count; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0) {
            start_cuda();
            cases[i].run();
            wait_for(WAIT_CONTEXT, CONTEXT);
            puts("finished");
            return 0;
        }
    }
    fputs("usage: cases NAME\n", stderr);
    return 2;
}
