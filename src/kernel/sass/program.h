// A kernel's machine code as blocks of small operations, with calls inlined, and without what no address depends on.
#pragma once

#include "base/region.h"
#include "kernel/sass/listing.h"

typedef uint32_t slot;

// A register's slot is its number. The bits of a 32-bit value above the 32nd mean nothing.
enum {
    SLOT_THREAD = REGISTER_LIMIT, // x, y and z
    SLOT_BLOCK = SLOT_THREAD + 3,
    SLOT_STACK = SLOT_BLOCK + 3, // stands for all of local memory
    SLOT_CONDITION,
    FIRST_SHADOW, // what a register was given under a guard, for those that read it under the same
    FIRST_TEMPORARY = FIRST_SHADOW + REGISTER_LIMIT,
    SLOT_LIMIT = FIRST_TEMPORARY + 160,
    FIRST_CONSTANT = 1 << 16,
    NO_SLOT = FIRST_CONSTANT, // which is also the constant 0
};

enum micro_kind {
    MICRO_MOVE,
    MICRO_UNKNOWN, // it depends on `a`, in a way that we do not follow
    MICRO_ADD,     // of three
    MICRO_ADD_32,
    MICRO_MULTIPLY,
    MICRO_SHIFT_LEFT,
    MICRO_SHIFT_RIGHT, // detail: SHIFT_ flags
    MICRO_LOW,         // the lowest `detail` bits
    MICRO_SIGNED_LOW,
    MICRO_HIGH_HALF,
    MICRO_PAIR,
    MICRO_LESS, // detail: LESS_ flags
    MICRO_EQUAL,
    MICRO_SELECT,
    MICRO_LOGIC, // detail: a truth table, and LOGIC_ONE_BIT
    // These take no value that differs between threads.
    MICRO_PERMUTE,
    MICRO_LEADING_ONE,
    MICRO_COUNT_ONES,
    MICRO_REVERSE,
    MICRO_TO_FLOAT,   // detail: CONVERT_ flags
    MICRO_TO_INTEGER, // likewise
    MICRO_RECIPROCAL,
    MICRO_COMPARE_REAL, // detail: the REAL_ outcomes that make it true, and REAL_ flags
    // These concern more than values.
    MICRO_BROADCAST,    // `a` as lane `b` of the warp has it
    MICRO_LOAD_BANK,    // `detail` bytes at `a` in bank `b`
    MICRO_LOAD_LOCAL,   // the word at `a`; detail: one more than its index from the stack pointer, if that is fixed
    MICRO_STORE_LOCAL,  // `b` becomes the word at `a`, if `c`; likewise
    MICRO_ACCESS,       // site `detail` at address `a`, if `b`; the result stands for what was read
    MICRO_LOAD_POINTER, // the 8 bytes at `a` plus `detail`, if they are known; else `b`
    MICRO_HIDDEN,       // it may touch anything; detail: enum hidden_cause
    MICRO_DESCRIBED,    // an access in mode `b` through the descriptor `a`; detail: enum descriptor_kind
    MICRO_DEPENDENCY_WAIT,
    MICRO_SKIP_UNLESS, // the next `detail` operations, if `a` is false
};

enum { SHIFT_SIGNED = 1, SHIFT_32 = 2 };
enum { LESS_SIGNED = 1, LESS_FOR_CARRY = 2 };
enum { TABLE_A = 0xf0, TABLE_B = 0xcc, TABLE_C = 0xaa, TABLE_ALL = 0xff, LOGIC_ONE_BIT = 0x100 };
enum { CONVERT_SIGNED = 1, CONVERT_ROUND_UP = 2, CONVERT_64 = 4 };
enum { REAL_LESS = 1, REAL_EQUAL = 2, REAL_GREATER = 4, REAL_UNORDERED = 8, REAL_DOUBLE = 16, REAL_FLUSH = 32 };
enum { BANK_DRIVER = 0, BANK_LITERALS = 2, BANK_CONSTANTS = 3, BANK_ADDRESSES = 4 };
enum hidden_cause {
    HIDDEN_INSTRUCTION,
    HIDDEN_CALL,
    HIDDEN_TEXTURE,
    HIDDEN_TENSOR_MAP,
    HIDDEN_BULK_COPY,
    HIDDEN_POINTER,
    HIDDEN_PATHS
};

struct micro {
    uint32_t kind, detail;
    slot result, a, b, c;
};

// One instruction's access to global memory, or to a __constant__ variable.
struct site {
    uint32_t size, block;
    enum access_mode mode;
    uint8_t scope;    // enum atomic_scope
    bool generic;     // the address may be of shared or local memory
    bool constant;    // the address is an offset in BANK_CONSTANTS
    bool strong;      // volatile, or of a scope beyond the block
    bool partial;     // it may touch fewer bytes
    bool is_one_side; // of a choice. A variable can always be read, so the source may not have asked for one
    bool elected;     // one lane makes it for all that get here
};

// The first four have no instruction. A trap leads nowhere, and the other two lead to the exit.
enum { BLOCK_EXIT, BLOCK_TRAP, BLOCK_UNKNOWN_INSTRUCTION, BLOCK_UNKNOWN_CALL, BLOCK_ENTRY, NO_BLOCK = UINT32_MAX };

struct edge {
    uint32_t block;
    uint32_t condition; // it is taken when the block's condition has this value
};

struct block {
    uint32_t first, count;           // of its operations
    uint32_t first_edge, edge_count; // with one edge there is no condition
    slot condition;
    uint32_t rank;       // in reverse postorder
    uint32_t meeting;    // where its edges' paths meet again: its immediate post-dominator
    uint32_t loop_start; // if its condition decides whether a loop goes on: the loop's least rank, and one past its
    uint32_t loop_end;   // greatest; else both 0
};

struct program {
    struct machine_code code; // without its text
    ARRAY(struct micro) micros;
    ARRAY(struct block) blocks;
    ARRAY(struct edge) edges;
    ARRAY(struct site) sites;
    ARRAY(uint64_t) constants;
    // Slicing numbers the slots afresh: those that outlive a block come first, and the indices before all.
    uint32_t lasting_slots, slot_count;
    bool has_fence, has_system_fence, has_tensor_maps;
};

enum { INDEX_SLOTS = 6 };

// Takes over `code`. Returns NULL and a static phrase if the listing does not fit it, or it is too large.
struct program *program_create(struct machine_code *code, const char *listing, const char **why_not);
void program_free(struct program *program);

#define EDGE_EACH(edge, program, block)                                            \
    for (const struct edge *(edge) = (program)->edges.items + (block)->first_edge; \
         (edge) != (program)->edges.items + (block)->first_edge + (block)->edge_count; (edge)++)
