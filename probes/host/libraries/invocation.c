#include "host/libraries/invocation.h"

#include <limits.h>

void set_stream(struct invocation *invocation, int64_t stream) {
    invocation->stream = stream ? (uint64_t)stream : STREAM_HANDLE_LEGACY;
}

bool ask_stream(struct invocation *invocation, unsigned query, int64_t handle) {
    int64_t stream;
    if (!handle || !ASK(invocation, query, handle, &stream))
        return false;
    set_stream(invocation, stream);
    return true;
}

void add_region(struct invocation *invocation, const char *name, enum use use, const struct region *region,
                unsigned flags) {
    struct library_operand_item item = {*region, .mode = use == READS || use == MAY_READ ? ACCESS_READ : ACCESS_WRITE,
                                        .flags = flags | (use >= MAY_READ ? LIBRARY_OPERAND_BOUND : 0)};
    if (region->width)
        ARRAY_PUSH(invocation->call.operands,
                   (struct call_operand){item, name, invocation->call.function, invocation->stream, false});
}

static bool is_known_type(struct invocation *invocation, int64_t bits) {
    return (bits > 0 && bits <= 4096) || give_up(invocation);
}

void add_tensor(struct invocation *invocation, const char *name, enum use use, const struct tensor *tensor) {
    if (!tensor->address || !is_known_type(invocation, tensor->element_bits))
        return;
    struct tensor_regions regions = tensor_regions(tensor);
    if (regions.exact || use < MAY_READ)
        add_region(invocation, name, use, &regions.part, 0);
    if (!regions.exact)
        add_region(invocation, name, sure_if(false, use), &regions.cover, 0);
}

void add_array(struct invocation *invocation, const char *name, enum use use, int64_t address, int64_t bits,
               int64_t count) {
    if (!address || count <= 0 || !is_known_type(invocation, bits))
        return;
    struct region region = region_of_range((uint64_t)address, ((uint64_t)count * bits + CHAR_BIT - 1) / CHAR_BIT);
    add_region(invocation, name, use, &region, 0);
}

void add_workspace(struct invocation *invocation, const char *name, enum workspace_proof proof, int64_t address,
                   int64_t bytes) {
    struct region region = region_of_range((uint64_t)address, (uint64_t)bytes);
    if (!address || bytes <= 0)
        return;
    add_region(invocation, name, sure_if(proof != NO_PROOF, WRITES), &region, LIBRARY_OPERAND_WORKSPACE);
    invocation->call.operands.items[invocation->call.operands.count - 1].needs_relay = proof == RELAYED;
}

// `region` is that of the first matrix, relative to its address.
static void add_each_of_batch(struct invocation *invocation, const char *name, enum use use,
                              const struct matrix *matrix, struct region region, unsigned flags) {
    struct batch batch = matrix->batch;
    if (batch.of_pointers) {
        if (batch.count <= 0 || !region.width)
            return;
        add_array(invocation, name, sure_if(use < MAY_READ, READS), matrix->address, 64, batch.count);
        flags |= LIBRARY_OPERAND_INDIRECT;
    } else {
        int64_t stride = batch.count > 1 ? batch.stride * matrix->bits / CHAR_BIT : 0;
        region.start += matrix->address + (stride < 0 ? stride * (batch.count - 1) : 0);
        region.steps[2] = (struct region_step){stride < 0 ? -stride : stride, stride ? batch.count : 0};
    }
    if (flags & LIBRARY_OPERAND_TRIANGLE || region_normalise(&region))
        add_region(invocation, name, use, &region, flags);
}

static bool has_elements(struct invocation *invocation, const struct matrix *matrix) {
    return matrix->address && matrix->rows > 0 && matrix->columns > 0 && is_known_type(invocation, matrix->bits);
}

void add_matrix(struct invocation *invocation, const char *name, enum use use, struct matrix matrix) {
    if (!has_elements(invocation, &matrix))
        return;
    struct region region = {.width = (matrix.rows * matrix.bits + CHAR_BIT - 1) / CHAR_BIT,
                            .steps[0] = {matrix.ld * matrix.bits / CHAR_BIT, matrix.ld ? matrix.columns : 0}};
    add_each_of_batch(invocation, name, use, &matrix, region, 0);
}

// Without its diagonal, a triangle is a smaller one that starts one row down or one column along.
void add_triangle(struct invocation *invocation, const char *name, enum use use, struct matrix matrix, enum fill fill,
                  bool with_diagonal) {
    if (fill != FILL_LOWER && fill != FILL_UPPER) {
        add_matrix(invocation, name, use, matrix);
        return;
    }
    uint64_t element = matrix.bits / CHAR_BIT, column = matrix.ld * element, order = matrix.rows - !with_diagonal;
    struct region square = {.width = element, .steps = {{element, order}, {column, order}}};
    if (!with_diagonal)
        square.start = fill == FILL_LOWER ? element : column;
    if (has_elements(invocation, &matrix) && order)
        add_each_of_batch(invocation, name, use, &matrix, square,
                          fill == FILL_LOWER ? LIBRARY_OPERAND_LOWER : LIBRARY_OPERAND_UPPER);
}

// The sign of each half is left out, which suits real and complex numbers alike. What else that takes for zero only
// makes an operand a bound.
static bool is_zero(const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (bytes[i] & (i + 1 == size || 2 * (i + 1) == size ? 0x7f : 0xff))
            return false;
    return true;
}

enum scalar take_scalar(struct invocation *invocation, const char *name, int64_t address, int64_t bits,
                        bool on_device) {
    if (!address || !is_known_type(invocation, bits))
        return SCALAR_OTHER;
    if (!on_device)
        return is_zero((const unsigned char *)address, bits / CHAR_BIT) ? SCALAR_ZERO : SCALAR_OTHER;
    add_array(invocation, name, READS, address, bits, 1);
    return SCALAR_ON_DEVICE;
}
