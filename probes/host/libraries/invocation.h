// One call of a library's function, and what describers use to give it its operands.
#pragma once

#include "base/tensor.h"
#include "host/libraries/table.h"
#include "runtime/library_call.h"

enum { NOTED_ALLOCATIONS_MAX = 8 };

// Integers and pointers are passed to a variadic function as to any other.
typedef int library_query(int64_t first, ...);

// One loaded copy of a library.
struct instance {
    library_query *queries[QUERIES_MAX]; // NULL for those that it lacks
};

struct invocation {
    struct library_call call;
    const struct function *function;
    const struct instance *instance;
    const void *arguments; // the vocabulary's struct
    uint64_t stream;       // for the operands that are added next
    // The device memory that the library allocated during the call.
    struct allocated {
        uint64_t address, size;
    } allocations[NOTED_ALLOCATIONS_MAX];
    size_t allocation_count;
};

// Whether the library answered. If it did not, the call's operands are not all known.
#define ASK(invocation, query, ...)                                                                          \
    (((invocation)->instance->queries[query] && (invocation)->instance->queries[query](__VA_ARGS__) == 0) || \
     give_up(invocation))

// Marks the call as partial, and returns false.
static inline bool give_up(struct invocation *invocation) {
    invocation->call.flags |= LIBRARY_CALL_PARTIAL;
    return false;
}

// Takes a cudaStream_t. The libraries are built for the legacy default stream.
void set_stream(struct invocation *invocation, int64_t stream);
// Through a function such as cublasGetStream.
bool ask_stream(struct invocation *invocation, unsigned query, int64_t handle);

static inline bool row_has(const struct invocation *invocation, uint32_t flag) {
    return invocation->function->row->detail & flag;
}

// A write stands for reading too, since it conflicts with everything.
enum use { READS, WRITES, MAY_READ, MAY_WRITE };

static inline enum use sure_if(bool sure, enum use use) {
    return sure ? use : use == READS || use == MAY_READ ? MAY_READ : MAY_WRITE;
}

// All of these add nothing for a null address or an empty size, and give up for elements of unknown size.
void add_region(struct invocation *invocation, const char *name, enum use use, const struct region *region,
                unsigned flags);
void add_tensor(struct invocation *invocation, const char *name, enum use use, const struct tensor *tensor);
void add_array(struct invocation *invocation, const char *name, enum use use, int64_t address, int64_t bits,
               int64_t count);

// What shows that a kernel which is handed a workspace writes it.
enum workspace_proof {
    ASKED_FOR, // nothing more: the library said that this very call needs one
    RELAYED,   // earlier work of the call had the same pointer
    NO_PROOF,
};
// A size that the call does not give is 1.
void add_workspace(struct invocation *invocation, const char *name, enum workspace_proof proof, int64_t address,
                   int64_t bytes);

// In the order of cublasFillMode_t.
enum fill { FILL_LOWER, FILL_UPPER, FILL_FULL };

struct batch {
    int64_t count, stride; // a count of 0 is 1
    bool of_pointers;      // the address is that of an array of them, in device memory
};

// Column-major. Sizes and strides count elements.
struct matrix {
    int64_t address, bits, rows, columns, ld;
    struct batch batch;
};

static inline struct matrix transposed_if(bool transposed, struct matrix matrix) {
    int64_t rows = matrix.rows;
    if (transposed) {
        matrix.rows = matrix.columns;
        matrix.columns = rows;
    }
    return matrix;
}

// A negative increment walks the same elements backwards.
static inline struct matrix strided_vector(int64_t address, int64_t bits, int64_t count, int64_t increment) {
    return (struct matrix){address, bits, 1, count, .ld = increment < 0 ? -increment : increment};
}

void add_matrix(struct invocation *invocation, const char *name, enum use use, struct matrix matrix);
// Of a square matrix.
void add_triangle(struct invocation *invocation, const char *name, enum use use, struct matrix matrix, enum fill fill,
                  bool with_diagonal);

enum scalar { SCALAR_ZERO, SCALAR_OTHER, SCALAR_ON_DEVICE };
// One on the device is an operand. One that the function lacks is SCALAR_OTHER.
enum scalar take_scalar(struct invocation *invocation, const char *name, int64_t address, int64_t bits, bool on_device);

static inline int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}
