// The records that a probe sends and a trace file holds; streamsan-trace(5) describes them.
// Numbers and layouts are part of the file format: add to them, and never reorder or reuse them.
// A record is its fixed struct, then `count` items if it has them, then its strings, padded with zeros to 8 bytes.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/region.h"

enum { TRACE_VERSION = 3, RECORD_ALIGNMENT = 8, RECORD_MAX_SIZE = 1 << 30 };

enum record_type {
    // Written by the command.
    RECORD_RUN = 1,
    RECORD_RUN_END,
    RECORD_SWITCH,
    RECORD_PROCESS_END,
    RECORD_FRAMES,
    RECORD_KERNEL_CODE,
    RECORD_RERUN,
    RECORD_MACHINE_CODE,
    // Sent by a probe, and replaced in a saved trace by FRAMES, KERNEL_CODE and MACHINE_CODE.
    RECORD_MODULE = 10,
    RECORD_STACK,
    RECORD_IMAGE,
    RECORD_SCRIPT_FRAME,
    RECORD_BOUNDS_QUERY, // never saved
    // Definitions and notices.
    RECORD_PROCESS = 16,
    RECORD_PROBLEM,
    RECORD_BLIND_SPOT,
    RECORD_NAME,
    RECORD_KERNEL,
    RECORD_VARIABLE,
    RECORD_CONTEXT,
    RECORD_TENSOR_MAP,
    RECORD_POINTERS,
    RECORD_GUARDING,
    RECORD_TEST,
    RECORD_REMARK,
    // Lives of objects.
    RECORD_CONTEXT_END = 32,
    RECORD_STREAM,
    RECORD_STREAM_END,
    RECORD_EVENT,
    RECORD_EVENT_END,
    RECORD_ALLOC,
    RECORD_FREE,
    RECORD_TEXTURE,
    RECORD_TEXTURE_END,
    RECORD_STREAM_NAME, // a handle_record with a string
    RECORD_SHARING,
    // Work in a stream.
    RECORD_LAUNCH = 48,
    RECORD_TRANSFER,
    RECORD_EVENT_RECORD,
    RECORD_EVENT_WAIT,
    RECORD_HOST_FUNCTION,
    RECORD_VALUE_WAIT,
    RECORD_VALUE_WRITE,
    RECORD_FOREIGN_WAIT,
    RECORD_MARKER,
    RECORD_STREAM_ALLOC,
    RECORD_STREAM_FREE,
    RECORD_GRAPH_LAUNCH,
    // What the host learns and does.
    RECORD_WAIT_BEGIN = 64,
    RECORD_WAIT_END,
    RECORD_HOST_FUNCTION_START,
    RECORD_ACCESSES,
    RECORD_HOST_ACCESS,
    RECORD_HOST_ACCESS_END,
    RECORD_CODELET_ENTER,
    RECORD_CODELET_LEAVE,
    // Graphs.
    RECORD_CAPTURE_BEGIN = 80,
    RECORD_CAPTURE_END,
    RECORD_NODE,
    RECORD_NODE_COPIES,
    RECORD_NODES_END,
    RECORD_NODE_ENABLE,
    RECORD_EXEC,
    RECORD_EXEC_END,
    RECORD_TYPE_LIMIT
};

struct record {
    uint32_t size; // of the whole record
    uint16_t type;
    uint16_t check; // in files only
};

struct call {
    uint64_t began, ended; // CLOCK_MONOTONIC, in nanoseconds
    uint64_t context;      // the thread's current one
    uint32_t thread;
    uint32_t stack; // 0 if none was taken
    uint32_t name;
    uint32_t flags; // each record type has its own
};

// Every record from RECORD_CONTEXT_END on starts like this.
struct call_record {
    struct record head;
    struct call call;
};

// For records that concern one handle. Work records start like this too, with the stream as the handle.
struct handle_record {
    struct record head;
    struct call call;
    uint64_t handle;
};

enum { STREAM_HANDLE_LEGACY = 1, STREAM_HANDLE_PER_THREAD = 2 };

// RUN: the program's arguments, then its folder within its repository; `id` holds RUN_ flags.
// RERUN: the processes of --confirm's second run follow; a PROBLEM after it concerns that run alone.
// PROBLEM: why tracing failed. BLIND_SPOT: what was missed. NAME: a call's name.
// SWITCH: later records belong to process `id`. GUARDING: the guard has begun to protect pages.
// REMARK: something that tracing did to the program, and that its user should know.
enum { RUN_CONFIRMS = 1, RUN_RECORDED = 2 };
struct text_record {
    struct record head;
    uint32_t id;
    uint32_t count; // RUN: how many strings follow
};

// From `time` on, the process runs this test; or none, if the string is empty.
enum test_phase { TEST_BODY, TEST_SETUP, TEST_TEARDOWN, TEST_OF_PARENT };
// Only from a probe: the strings are the folder and the command that ctest ran, for the command to find the name by.
enum { TEST_OF_CTEST = 1 };
struct test_record { // string: name
    struct record head;
    uint64_t time;
    uint32_t phase, flags;
};

enum { END_TIMED_OUT = 1, END_INTERRUPTED = 2, END_HALTED = 4 };
struct end_record { // RUN_END and PROCESS_END
    struct record head;
    int32_t exit_status;
    uint32_t flags;
};

struct process_record { // strings: host name, then the arguments
    struct record head;
    int32_t pid;
    int32_t rank, ranks; // -1 and 0 outside an MPI job
    uint32_t argument_count;
    uint64_t job; // tells the ranks of one job from those of another; 0 if unknown
};

enum { BUILD_ID_MAX = 32 };
struct build_id {
    uint64_t size;
    unsigned char bytes[BUILD_ID_MAX];
};

struct module_record { // string: path
    struct record head;
    uint64_t start, end, bias;
    struct build_id build_id;
};

struct stack_record { // items: return addresses, innermost first
    struct record head;
    uint32_t id, count;
};

// A frame that is not machine code, such as Python's. Stacks hold it as a made-up address.
struct script_frame_record { // strings: function, file, module
    struct record head;
    uint64_t address;
    uint32_t line, function_line;
};

// What a line of Python shows: it lies inside a `with` of a stream; it passes non_blocking=True or async_op=True.
enum { LINE_IN_STREAM_BLOCK = 1, LINE_DOES_NOT_WAIT = 2 };
struct frame_item {
    uint64_t offset;        // from the function's start, or the module's if the function is unknown
    uint32_t line;          // 0 if unknown
    uint32_t function_line; // where the function starts
    uint32_t twins;         // earlier lines of the function with the same text
    uint32_t flags;
};
enum { FRAME_STRINGS = 4 };
struct frames_record { // items: frame_item; strings for each: function, file, module, text of the line
    struct record head;
    uint32_t stack, count;
};

// An image that was linked at run time has one record for each input.
enum { IMAGE_CLOSED = 1 }; // it is of a library whose licence forbids reading its machine code
struct image_record {      // items: the image's bytes; or none, and a string: the file that holds it at `offset`
    struct record head;
    uint32_t id, count;
    uint64_t offset;
    struct build_id build_id;
    uint32_t flags, reserved;
};

struct parameter_item {
    uint32_t offset, size;
};
struct kernel_record { // items: parameter_item; string: mangled name
    struct record head;
    uint32_t id, count;
    uint32_t image;        // 0 if unknown
    uint32_t architecture; // of the device, such as 90
};

enum { CODE_OTHER_TARGET = 1, CODE_CLOSED = 2 };
struct kernel_code_record { // strings: PTX, and why it is empty if it is
    struct record head;
    uint32_t kernel, flags;
};

// It follows the KERNEL_CODE of a kernel that has no PTX for the device.
struct machine_code_record { // items: the bytes that kernel/sass/code.h packs
    struct record head;
    uint32_t kernel, count;
};

struct variable_record { // string: name
    struct record head;
    uint64_t address, size, context;
    uint32_t image, memory;
};

enum context_kind { CONTEXT_ORDINARY, CONTEXT_PRIMARY, CONTEXT_GREEN };
struct context_record {
    struct record head;
    uint64_t context;
    uint64_t alias_of; // a green context's first handle
    uint32_t device, kind;
};

enum { TENSOR_MAP_SIZE = 128 };
struct tensor_map_record { // items: if only its address was replaced, its bytes before that
    struct record head;
    unsigned char bytes[TENSOR_MAP_SIZE];
    struct region region; // bounds its tensor; of a replacement, only the start is given
    uint32_t count, reserved;
};

// The words of a range of memory that point into allocations. It follows the copy that put them there, or precedes the
// launch that can reach them in pinned or managed memory.
struct pointer_item {
    uint64_t offset, value;
};
struct pointers_record { // items: pointer_item, by rising offset
    struct record head;
    uint64_t address, size;
    uint64_t source;       // where the probe read them, unless that is pageable memory
    uint64_t launch_began; // 0 after a copy, and before a graph's node
    uint32_t count, reserved;
};

enum { STREAM_NON_BLOCKING = 1 }; // call.context is the new stream's
enum { EVENT_FOREIGN = 1 };       // another process or API may record it

enum memory_kind {
    MEMORY_PAGEABLE,
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_REGISTERED,
    MEMORY_MANAGED,
    MEMORY_POOL,
    MEMORY_VIRTUAL,
    MEMORY_GRAPH,
    MEMORY_ARRAY, // the address is its handle
    MEMORY_IMPORTED,
    MEMORY_VARIABLE,
    MEMORY_ALIAS, // a second address for host memory at `backing`
    MEMORY_BLOCK, // cut from other memory by a pool; it nests in what it overlaps
    MEMORY_KIND_LIMIT
};

enum {
    BLOCK_OF_POOL_FOR_GRAPHS = 1, // its pool serves captures from segments that it keeps for them
    BLOCK_RESIZED = 2,            // it lives already, and only its size changes
};
struct memory_record { // ALLOC, FREE, STREAM_ALLOC and STREAM_FREE
    struct record head;
    struct call call;
    uint64_t stream;        // 0 for the first two
    uint64_t address, size; // a free has a size only if it unmaps a range
    uint64_t backing;       // virtual memory: its handle, or 0
    uint32_t memory, reserved;
};

// What one process gives and another takes has the same key.
enum sharing_act {
    SHARING_EXPORT_EVENT,
    SHARING_IMPORT_EVENT,
    SHARING_EXPORT_MEMORY,  // the allocation that holds an address
    SHARING_EXPORT_POINTER, // pool memory, from an address
    SHARING_IMPORT_MEMORY,  // it stands for the ALLOC of `start` and `size`
    SHARING_EXPORT_HANDLE,  // of virtual memory
    SHARING_IMPORT_HANDLE,
    SHARING_RELEASE_HANDLE,
    SHARING_EXIT, // of a process that has exported something
};
struct sharing_record {
    struct record head;
    struct call call;
    uint64_t handle; // or an address
    uint64_t key;    // 0 if it could not be told
    uint64_t start, size;
    uint32_t act, reserved;
};

struct texture_record { // also surfaces. The region of linear memory that it shows may follow
    struct record head;
    struct call call;
    uint64_t handle;
    uint64_t address; // or an array's handle
};
enum { TEXTURE_SURFACE = 1, TEXTURE_OF_ARRAY = 2 };

// trace/library_call.h has one more flag for a launch or a transfer, and what then follows their items.
enum { LAUNCH_PROGRAMMATIC = 1, LAUNCH_ACCESSES_FOLLOW = 2 };
struct launch_record { // items: the bytes of the packed arguments
    struct record head;
    struct call call;
    uint64_t stream;
    uint32_t grid[3], block[3];
    uint32_t kernel, count;
};

// Asks where a launch may touch memory; protocol/ring.h has the answer.
struct bounds_query_record { // items: the bytes of the packed arguments
    struct record head;
    uint32_t grid[3], block[3];
    uint32_t kernel, count;
};

// An array's bytes are numbered x + (y << ARRAY_ROW_SHIFT) + (z << ARRAY_LAYER_SHIFT).
enum { ARRAY_ROW_SHIFT = 22, ARRAY_LAYER_SHIFT = 40 };
enum {
    OPERAND_READ_IN_CALL = 1,  // a batch's source, read before the call returns
    OPERAND_READ_ANY_TIME = 2, // a batch's source, read out of stream order
    OPERAND_SYNC_MEMOPS = 4,   // plain calls on this memory wait
};
struct operand_item {
    struct region region;
    uint64_t array;   // 0 for linear memory
    uint64_t context; // of the memory, if it has one
    uint16_t mode;    // enum access_mode
    uint16_t memory;  // pageable, device, pinned, managed or array
    uint32_t flags;
};

enum { TRANSFER_ASYNC = 1, TRANSFER_FILL = 2, TRANSFER_BATCH = 4, TRANSFER_PEER = 8 };
struct transfer_record { // items: operand_item; a copy's source comes before its destination
    struct record head;
    struct call call;
    uint64_t stream;
    uint32_t count, reserved;
};

enum { EVENT_WHOLE_CONTEXT = 1 }; // `stream` is a context
enum { GRAPH_LAUNCH_REFUSED = 1 };
struct pair_record { // EVENT_RECORD, EVENT_WAIT: an event. HOST_FUNCTION: a token. GRAPH_LAUNCH: an exec.
    struct record head;
    struct call call;
    uint64_t stream;
    uint64_t object;
};

enum value_test { VALUE_AT_LEAST, VALUE_EQUAL, VALUE_AND, VALUE_NOR };
struct value_record { // VALUE_WAIT and VALUE_WRITE
    struct record head;
    struct call call;
    uint64_t stream;
    uint64_t address, value;
    uint32_t size, test;
};

// A blocking call sends WAIT_BEGIN and WAIT_END; a query sends WAIT_END alone, and only if it succeeds.
enum wait_scope { WAIT_STREAM, WAIT_EVENT, WAIT_CONTEXT, WAIT_EVERYTHING };
enum {
    WAIT_FAILED = 1,
    WAIT_QUERY = 2,
    WAIT_IN_PRACTICE = 4,        // the call is known to wait, but nothing promises it
    WAIT_TEACHES_NOTHING = 8,    // only says where a thread is held up; its next record ends it
    WAIT_MAY_BE_INCIDENTAL = 16, // the guard took it for a poll that the program never hears of
};
struct wait_record {
    struct record head;
    struct call call;
    uint64_t handle;
    uint32_t scope, reserved;
};

// Measured accesses of the launch that the same thread began at `launch_began`.
struct accesses_record { // items: operand_item
    struct record head;
    struct call call;
    uint64_t launch_began;
    uint64_t node; // if that was a graph launch: the kernel node
    uint32_t count, reserved;
};

// The CPU, a system call or MPI touches memory. With a token, it goes on until the HOST_ACCESS_END of that handle.
enum { HOST_ACCESS_AT_MOST = 1 }; // a receive. If its message is shorter, a word follows the END: where that ended
struct host_access_record {
    struct record head;
    struct call call;
    uint64_t token;
    struct region region;
    uint32_t mode, reserved;
};

enum { CODELET_ASYNCHRONOUS = 1, CODELET_OF_STARPU = 2 };
struct codelet_record { // CODELET_ENTER and CODELET_LEAVE; strings: the codelet's name, the task's name
    struct record head;
    struct call call;
    uint64_t stream; // the worker's, or 0
    uint64_t task;   // the runtime's number for it, or 0
};

enum { CAPTURE_VOID = 1 }; // it ended without a graph

// What a graph node does, as the work records that it would be in a stream.
struct node_record { // items: the bytes of those records
    struct record head;
    struct call call;
    uint64_t node;
    uint64_t exec;    // if only this executable graph changes
    uint64_t capture; // if it was captured; CAPTURE_BEGIN and CAPTURE_END have it as their handle
    uint32_t count, reserved;
};

struct node_copy_item {
    uint64_t copy, original;
};
struct list_record { // NODE_COPIES: node_copy_item. NODES_END: handles.
    struct record head;
    struct call call;
    uint32_t count, reserved;
};

enum { NODE_ENABLED = 1 };
struct node_enable_record {
    struct record head;
    struct call call;
    uint64_t exec, node;
};

// A graph's shape, with its nested graphs laid flat. Nodes are numbered in the order of their items.
enum shape_kind {
    SHAPE_NODE,              // `from` is its handle, and `to` holds NODE_ flags
    SHAPE_EDGE,              // from and to are node numbers
    SHAPE_PROGRAMMATIC_EDGE, // a kernel that may start before `from` ends
};
enum {
    NODE_CONDITIONAL = 1, // the device decides whether it runs
    NODE_NO_WORK = 2,     // it is empty, or opens or closes a nested graph
};
struct shape_item {
    uint64_t from;
    uint32_t to, kind;
};

enum { EXEC_UPDATE = 1, EXEC_AUTO_FREE = 2, EXEC_DEVICE_LAUNCH = 4 };
struct exec_record { // items: shape_item
    struct record head;
    struct call call;
    uint64_t exec, graph;
    uint64_t child; // an update of only the graph nested in this node
    uint32_t count, reserved;
};

static inline size_t record_padded(size_t size) {
    return (size + RECORD_ALIGNMENT - 1) / RECORD_ALIGNMENT * RECORD_ALIGNMENT;
}

static inline bool record_has_call(const struct record *record) {
    return record->type >= RECORD_CONTEXT_END && record->type < RECORD_TYPE_LIMIT;
}

static inline bool record_is_work(const struct record *record) {
    return record->type >= RECORD_LAUNCH && record->type <= RECORD_GRAPH_LAUNCH;
}

static inline const struct call *record_call(const struct record *record) {
    return &((const struct call_record *)record)->call;
}

// When it was sent. One without a call has 0: it is due as soon as the record before it.
static inline uint64_t record_time(const struct record *record) {
    return record_has_call(record) ? record_call(record)->ended : 0;
}

static inline uint64_t record_handle(const struct record *record) {
    return ((const struct handle_record *)record)->handle;
}

#define RECORD_ITEMS(fixed) ((const void *)((fixed) + 1))
