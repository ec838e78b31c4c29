// Writes a CUDA program's records by hand. The line of the script that makes a call stands for its stack.
#pragma once

#include "base/array.h"
#include "support/fill_ptx.h"
#include "trace/file.h"

struct script {
    record_taker *take;
    void *self;
    uint64_t time, next_handle, next_address;
    uint64_t context;
    uint32_t thread;
    uint32_t kernels;
    unsigned line;
    const char *module; // that makes the calls
    bool has_stack[4096];
    struct node_record *node; // collects work in place of a stream, while a node is being made
};

extern struct script script;

// Every call below goes through this, to note its line.
#define AT(call) (script.line = __LINE__, call)

void script_begin(record_taker *take, void *self, uint32_t run_flags);
void script_start_process(uint32_t id, int rank, int ranks);
void script_end(void);
struct call script_call(uint32_t flags);
// Sends the fixed struct of that type, with its tail.
void script_send(enum record_type type, const void *fixed, const void *tail, size_t tail_size);
void script_handle(enum record_type type, uint64_t handle, uint32_t flags);

uint64_t new_stream(uint32_t flags);
uint64_t new_event(void);
uint64_t new_memory(enum memory_kind kind, uint64_t size);
uint64_t new_memory_in(uint64_t stream, uint64_t size);
void free_in(uint64_t stream, uint64_t address);
void free_memory(uint64_t address);
// At an address of the caller's choosing.
uint64_t place(enum memory_kind kind, uint64_t address, uint64_t size, uint64_t backing);
void take_away(enum memory_kind kind, uint64_t address, uint64_t size);

struct operand_item operand(enum access_mode mode, enum memory_kind memory, uint64_t address, uint64_t size);
void transfer(uint64_t stream, uint32_t flags, const struct operand_item *operands, uint32_t count);
// Asynchronous, and on device memory.
void writes(uint64_t stream, uint64_t address, uint64_t size);
void reads(uint64_t stream, uint64_t address, uint64_t size);

// A kernel with one pointer parameter. `ptx` may be "".
uint32_t new_kernel(const char *name, const char *ptx);
void launch(uint64_t stream, uint32_t kernel, uint64_t pointer, uint32_t flags);
// The same for one that takes several 8-byte words.
uint32_t new_kernel_of(const char *name, const char *ptx, uint32_t words, uint32_t image, uint32_t code_flags);
void launch_with(uint64_t stream, uint32_t kernel, const uint64_t *words, uint32_t count, uint32_t flags);

void pair(enum record_type type, uint64_t stream, uint64_t object);
void value(enum record_type type, uint64_t stream, uint64_t address, uint64_t number);
void host_waits(enum wait_scope scope, uint64_t handle, uint32_t flags);
void host_touches(enum access_mode mode, uint64_t address, uint64_t size, uint64_t token);

// Work between these two makes a node.
void begin_node(void);
uint64_t end_node(void);
// `edges` holds pairs of indices into `nodes`.
uint64_t instantiate(const uint64_t *nodes, size_t node_count, const uint32_t *edges, size_t edge_count);

#define RECORD(event, stream) AT(pair(RECORD_EVENT_RECORD, stream, event))
#define WAIT(stream, event) AT(pair(RECORD_EVENT_WAIT, stream, event))
#define SYNCHRONISE(stream) AT(host_waits(WAIT_STREAM, stream, 0))
#define LAUNCH_GRAPH(exec, stream) AT(pair(RECORD_GRAPH_LAUNCH, stream, exec))
