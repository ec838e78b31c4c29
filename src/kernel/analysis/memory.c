// Instructions that touch or order memory. Those on global and constant memory are listed; the stack is followed.
#include "kernel/analysis/algebra.h"
#include "kernel/analysis/loops.h"
#include "kernel/analysis/origins.h"
#include "kernel/analysis/walk.h"

enum { TENSOR_MAP_BYTES = 128, LARGEST_TABLE = 64, LARGEST_VECTOR = 32 };

static const uint64_t STACK_LIMIT = 1ULL << 40;

static bool has(const struct step *step, const char *modifier) {
    return ptx_opcode_has(step->opcode, modifier);
}

static bool is_release(const struct step *step) {
    return has(step, "release") || has(step, "acq_rel");
}

// No cluster holds blocks of two launches.
static enum atomic_scope scope_of(const struct step *step) {
    if (has(step, "sys") || has(step, "bulk"))
        return SCOPE_SYSTEM;
    return has(step, "cta") || has(step, "cluster") ? SCOPE_BLOCK : SCOPE_DEVICE;
}

// Returns its index plus 1, or 0 if it can never run.
static size_t add_reference(const struct step *step, struct reference reference) {
    struct kernel_summary *summary = step->frame->walk->summary;
    reference.loop = step->exprs->open_loop;
    reference.reached = logic_and(step->exprs, step->state->reached, step->guard);
    reference.line = step->line;
    reference.operands = step->operands;
    reference.effects = step->state->effects;
    if (reference.reached == EXPR_FALSE || !expr_spend(step->exprs, 64))
        return 0;
    ARRAY_PUSH(summary->references, reference);
    return summary->references.count;
}

void memory_add_unknown_reference(const struct step *step, const char *why) {
    add_reference(step, (struct reference){.why_unknown = why});
}

void memory_escape(const struct step *step, expr value) {
    ARRAY_PUSH(step->frame->walk->escapes, value);
    if (origins_find(step->exprs, value, NULL).in_stack)
        step->state->effects |= EFFECT_STACK_LEAK;
}

void memory_escape_slots(const struct step *step, uint64_t start, uint64_t end) {
    expr_spend(step->exprs, step->state->stack.count);
    ARRAY_EACH (slot, step->state->stack)
        if (slot->offset >= start && slot->offset < end && expr_get(step->exprs, slot->value).op != OP_UNKNOWN)
            memory_escape(step, slot->value);
}

// A store to an unknown place in the stack stays within the frames that its address derives from.
static void clobber_frames(const struct step *step, const struct origins *origins) {
    uint64_t start = 0, end = UINT64_MAX;
    for (const struct frame *frame = step->frame; frame && !origins->incomplete; frame = frame->caller) {
        if (frame->stack_start <= origins->lowest_in_stack && origins->lowest_in_stack < frame->stack_end)
            start = frame->stack_start;
        if (frame->stack_start <= origins->highest_in_stack && origins->highest_in_stack < frame->stack_end)
            end = frame->stack_end;
    }
    stack_clobber(step->exprs, step->state, start, end);
}

// For an address that is not a known place in the stack. Returns what add_reference does.
static size_t access_memory(const struct step *step, enum ptx_space space, enum access_mode mode, expr address,
                            expr size) {
    uint64_t fixed;
    if (space == SPACE_SHARED || (expr_is_constant(step->exprs, address, &fixed) && is_in_grid_workspace(fixed)))
        return 0;
    struct origins origins = origins_find(step->exprs, address, NULL);
    bool is_private = space == SPACE_LOCAL || space == SPACE_PARAMETER;
    bool may_be_stack = origins.in_stack || (origins.incomplete && (step->state->effects & EFFECT_STACK_LEAK));
    if (is_private || (space == SPACE_GENERIC && may_be_stack)) {
        if (mode != ACCESS_READ)
            clobber_frames(step, &origins);
        else if (step->opcode->types[0].is_integer) // it may pick up any pointer, or a piece of one
            memory_escape_slots(step, 0, UINT64_MAX);
    }
    if ((origins.incomplete && !is_private) || origins.in_arguments)
        ARRAY_PUSH(step->frame->walk->escapes, address);
    if (is_private || (!origins.count && !origins.incomplete))
        return 0;
    bool orders = has(step, "volatile") || has(step, "acquire") || is_release(step) ||
                  (has(step, "relaxed") && mode != ACCESS_ATOMIC);
    step->frame->walk->summary->system_fence |= is_release(step) && has(step, "sys");
    return add_reference(step, (struct reference){.address = address,
                                                  .size = size,
                                                  .mode = mode,
                                                  .scope = mode == ACCESS_ATOMIC ? scope_of(step) : SCOPE_SYSTEM,
                                                  .signals = orders || mode == ACCESS_ATOMIC,
                                                  .orders = orders});
}

void memory_read_string(const struct step *step, expr address, bool reads_first_byte) {
    if (reads_first_byte)
        access_memory(step, SPACE_GENERIC, ACCESS_READ, address, expr_constant(step->exprs, 32, 1));
    access_memory(step, SPACE_GENERIC, ACCESS_READ, address, expr_unknown(step->exprs, 32));
}

// A bit for each byte that a pragma, a sink or an unread element leaves out. A load that is of no use at all was meant.
static uint32_t skipped_bytes(const struct step *step, enum access_mode mode, unsigned element_size) {
    uint32_t skipped = mode == ACCESS_READ ? step->unused_bytes : 0;
    uint32_t unread = 0, all = 0;
    const struct ptx_operand *element;
    for (unsigned i = 0; mode != ACCESS_ATOMIC && (i + 1) * element_size <= LARGEST_VECTOR &&
                         (element = step_operand(step, mode == ACCESS_WRITE, i));
         i++) {
        uint32_t bytes = (uint32_t)(((1ULL << element_size) - 1) << i * element_size);
        skipped |= element->is_sink ? bytes : 0;
        unread |= mode == ACCESS_READ && element->is_unread ? bytes : 0;
        all |= bytes;
    }
    return all & ~(skipped | unread) ? skipped | unread : skipped;
}

// Each run of the bytes that are left is a reference. Returns the first if it starts at the address, and else 0.
static size_t access_vector(const struct step *step, enum access_mode mode, expr address) {
    struct expr_table *exprs = step->exprs;
    enum ptx_space space = step->opcode->spaces[0];
    unsigned element_size = step->opcode->types[0].bits / 8, size = step->opcode->vector_length * element_size;
    uint32_t skipped = size && size <= LARGEST_VECTOR ? skipped_bytes(step, mode, element_size) : 0;
    if (!skipped)
        return access_memory(step, space, mode, address,
                             size ? expr_constant(exprs, 32, size) : expr_unknown(exprs, 32));
    size_t first = 0;
    for (unsigned start = 0, end; start < size; start = end + 1) {
        for (end = start; end < size && !(skipped >> end & 1);)
            end++;
        size_t index = end > start ? access_memory(step, space, mode, algebra_with(exprs, OP_ADD, address, start),
                                                   expr_constant(exprs, 32, end - start))
                                   : 0;
        first = start ? first : index;
    }
    return first;
}

static bool is_stack_place(const struct step *step, expr address, uint64_t *offset) {
    return algebra_is_address(step->exprs, address, SYMBOL_STACK, offset) && *offset < STACK_LIMIT;
}

// The width of an element, or 0 if values of that type are not followed.
static unsigned followed_bits(const struct step *step) {
    unsigned bits = step->opcode->types[0].bits;
    return bits >= 8 && bits <= 64 ? bits : 0;
}

static void write_loaded(const struct step *step, size_t index) {
    const struct reference *reference = index ? &step->frame->walk->summary->references.items[index - 1] : NULL;
    bool may_load_pointer = reference && !reference->signals && followed_bits(step) == 64;
    const struct ptx_operand *result;
    for (unsigned element = 0; (result = step_operand(step, 0, element)); element++) {
        struct expression loaded = {
            .op = OP_UNKNOWN, .bits = followed_bits(step) ? followed_bits(step) : 64, .number = index};
        if (may_load_pointer)
            loaded.source = algebra_with(step->exprs, OP_ADD, reference->address, element * sizeof(uint64_t));
        step_write(step, result, expr_fresh(step->exprs, loaded), step->opcode->types[0].is_signed);
    }
}

// The offset in the kernel's arguments, if that is where the address must point.
static expr offset_in_arguments(const struct step *step, expr address) {
    struct expr_table *exprs = step->exprs;
    uint64_t offset;
    if (algebra_is_address(exprs, address, SYMBOL_ARGUMENTS, &offset))
        return expr_constant(exprs, 64, offset);
    struct origins origins = origins_find(exprs, address, NULL);
    if (!origins.in_arguments || origins.incomplete || origins.in_stack || origins.in_shared ||
        (origins.count && step->opcode->spaces[0] != SPACE_PARAMETER))
        return EXPR_NONE;
    return algebra_binary(exprs, OP_SUBTRACT, false, address, algebra_address(exprs, SYMBOL_ARGUMENTS, 0));
}

// A small table on the stack, such as an array in a struct argument, is a choice among the slots of the right size.
static bool load_from_table(const struct step *step, expr address) {
    struct expr_table *exprs = step->exprs;
    struct ptx_type type = step->opcode->types[0];
    if (step->opcode->vector_length > 1 || !type.is_integer || step->state->stack.count > LARGEST_TABLE)
        return false;
    struct origins origins = origins_find(exprs, address, NULL);
    if (!origins.in_stack || origins.incomplete || (origins.count && step->opcode->spaces[0] != SPACE_LOCAL))
        return false;
    expr value = expr_unknown(exprs, type.bits);
    ARRAY_EACH (slot, step->state->stack) {
        if (slot->size * 8 != type.bits || expr_get(exprs, slot->value).op == OP_UNKNOWN)
            continue;
        expr place = algebra_address(exprs, SYMBOL_STACK, slot->offset);
        value = algebra_select(exprs, algebra_binary(exprs, OP_EQUAL, false, address, place), slot->value, value);
    }
    step_write(step, step_operand(step, 0, 0), value, type.is_signed);
    memory_escape_slots(step, 0, UINT64_MAX);
    return true;
}

static void run_load(const struct step *step) {
    struct expr_table *exprs = step->exprs;
    expr address = step_source(step, 1, 64), in_arguments = EXPR_NONE;
    unsigned bits = followed_bits(step);
    uint64_t offset = 0;
    if (!bits || step->opcode->spaces[0] == SPACE_SHARED ||
        (!is_stack_place(step, address, &offset) && !(in_arguments = offset_in_arguments(step, address)))) {
        if (!bits || !load_from_table(step, address))
            write_loaded(step, access_vector(step, ACCESS_READ, address));
        return;
    }
    const struct ptx_operand *result;
    for (unsigned element = 0; (result = step_operand(step, 0, element)); element++) {
        unsigned skipped = element * bits / 8;
        expr value = in_arguments ? algebra_argument(exprs, algebra_with(exprs, OP_ADD, in_arguments, skipped), bits)
                                  : stack_load(exprs, step->state, offset + skipped, bits / 8);
        step_write(step, result, value, step->opcode->types[0].is_signed);
    }
}

static void escape_words(const struct step *step, unsigned first_position) {
    for (unsigned i = 0; i < step->operand_count && step->opcode->types[0].bits >= 64; i++)
        if (step->operands[i].position >= first_position && step->operands[i].kind == OPERAND_REGISTER)
            memory_escape(step, step_read(step, &step->operands[i], 64));
}

static void run_store(const struct step *step) {
    struct expr_table *exprs = step->exprs;
    expr address = step_source(step, 0, 64);
    unsigned bits = followed_bits(step);
    uint64_t offset;
    if (!bits || !is_stack_place(step, address, &offset)) {
        escape_words(step, 1);
        access_vector(step, ACCESS_WRITE, address);
        return;
    }
    for (unsigned element = 0; element < step->opcode->vector_length; element++, offset += bits / 8) {
        expr value = step_read(step, step_operand(step, 1, element), bits);
        if (step->guard != EXPR_TRUE)
            value = algebra_select(exprs, step->guard, value, stack_load(exprs, step->state, offset, bits / 8));
        stack_store(exprs, step->state, offset, value);
    }
}

static void run_atomic(const struct step *step) {
    escape_words(step, 2);
    write_loaded(step, access_vector(step, ACCESS_ATOMIC, step_source(step, 1, 64)));
}

static void run_reduction(const struct step *step) {
    access_vector(step, ACCESS_ATOMIC, step_source(step, 0, 64));
}

// The handle or descriptor is the first thing in the brackets.
static void access_through_unknown(const struct step *step, const char *why) {
    struct expr_table *exprs = step->exprs;
    for (unsigned i = 0; i < step->operand_count; i++) {
        const struct ptx_operand *operand = &step->operands[i];
        if (!operand->is_address || operand != step_operand(step, operand->position, 0))
            continue;
        expr handle = step_read(step, operand, 64), offset = offset_in_arguments(step, handle);
        memory_escape(step, handle);
        for (unsigned word = 0; offset && word < TENSOR_MAP_BYTES; word += 8)
            memory_escape(step, algebra_argument(exprs, algebra_with(exprs, OP_ADD, offset, word), 64));
    }
    memory_add_unknown_reference(step, why);
    step_write_unknown(step);
}

// A tensor map is named by its address, and a texture or surface by its value.
static void access_through_descriptor(const struct step *step, enum descriptor_kind kind, enum access_mode mode,
                                      unsigned position) {
    expr named = step_source(step, position, 64);
    struct expression handle = expr_get(step->exprs, named);
    expr place = kind == DESCRIPTOR_TENSOR_MAP ? offset_in_arguments(step, named)
                 : handle.op == OP_ARGUMENT    ? handle.a
                                               : EXPR_NONE;
    uint64_t offset;
    if (!place || !expr_is_constant(step->exprs, place, &offset) || offset >= UINT32_MAX) {
        access_through_unknown(step,
                               kind == DESCRIPTOR_TENSOR_MAP ? UNKNOWN_THROUGH_TENSOR_MAP : UNKNOWN_THROUGH_TEXTURE);
        return;
    }
    add_reference(step, (struct reference){.descriptor_end = (uint32_t)offset + 1, .descriptor = kind, .mode = mode});
    step_write_unknown(step);
}

static void run_texture(const struct step *step) {
    access_through_descriptor(step, DESCRIPTOR_TEXTURE, ACCESS_READ, 1);
}

static void run_surface_load(const struct step *step) {
    access_through_descriptor(step, DESCRIPTOR_SURFACE, ACCESS_READ, 1);
}

static void run_surface_store(const struct step *step) {
    access_through_descriptor(step, DESCRIPTOR_SURFACE, ACCESS_WRITE, 0);
}

static void run_surface_reduction(const struct step *step) {
    access_through_descriptor(step, DESCRIPTOR_SURFACE, ACCESS_ATOMIC, 0);
}

static void run_tensor_map_edit(const struct step *step) {
    access_through_unknown(step, UNKNOWN_THROUGH_TENSOR_MAP);
}

static void run_tensor_map(const struct step *step) {
    bool loads = step->opcode->spaces[0] == SPACE_SHARED;
    access_through_descriptor(step, DESCRIPTOR_TENSOR_MAP,
                              loads                 ? ACCESS_READ
                              : has(step, "reduce") ? ACCESS_ATOMIC
                                                    : ACCESS_WRITE,
                              loads);
}

// After the size of a cp.async may come how much of it to read, or a predicate that says to read nothing.
static expr bytes_read_by_copy(const struct step *step) {
    const struct ptx_operand *limit = step_operand(step, 3, 0);
    expr size = step_source(step, 2, 32);
    if (!limit || (has(step, "L2::cache_hint") && !step_operand(step, 4, 0)))
        return size;
    if (limit->kind == OPERAND_REGISTER && step->frame->function->register_bits.items[limit->index] == 1)
        return algebra_select(step->exprs, step_read(step, limit, 1), expr_constant(step->exprs, 32, 0), size);
    return algebra_binary(step->exprs, OP_MINIMUM, false, size, step_read(step, limit, 32));
}

static void run_copy(const struct step *step) {
    const struct ptx_opcode *opcode = step->opcode;
    if (has(step, "prefetch") || !step_operand(step, 1, 0)) // the forms that commit and wait name no source
        return;
    if (has(step, "tensor")) {
        run_tensor_map(step);
        return;
    }
    expr size = has(step, "bulk") ? step_source(step, 2, 32) : bytes_read_by_copy(step);
    if (has(step, "cp_mask") || has(step, "ignore_oob"))
        size = algebra_select(step->exprs, expr_unknown(step->exprs, 1), size, expr_constant(step->exprs, 32, 0));
    access_memory(step, opcode->spaces[1], ACCESS_READ, step_source(step, 1, 64), size);
    access_memory(step, opcode->spaces[0], has(step, "reduce") ? ACCESS_ATOMIC : ACCESS_WRITE, step_source(step, 0, 64),
                  size);
}

// The rows of a tile in memory, and the elements in each. Returns false for a shape or type that we cannot read.
static bool matrix_shape(const struct step *step, uint64_t *rows, uint64_t *columns) {
    const char *shape = strstr(step->opcode->modifiers, ".m");
    uint64_t m_n_k[3];
    for (size_t i = 0; i < COUNT_OF(m_n_k); i++) {
        char *end;
        if (!shape || !*shape || !(m_n_k[i] = strtoull(shape + (i ? 1 : 2), &end, 10)))
            return false;
        shape = end;
    }
    uint64_t height = m_n_k[has(step, "b") ? 2 : 0], width = m_n_k[has(step, "a") ? 2 : 1];
    *rows = has(step, "col") ? width : height;
    *columns = has(step, "col") ? height : width;
    return followed_bits(step);
}

// A warp moves a matrix tile together. We take it as a loop over the rows.
static void run_matrix(const struct step *step) {
    struct expr_table *exprs = step->exprs;
    bool stores = has(step, "store");
    enum ptx_space space = step->opcode->spaces[0];
    enum access_mode mode = stores ? ACCESS_WRITE : ACCESS_READ;
    expr address = step_source(step, stores ? 0 : 1, 64);
    uint64_t rows, columns, element = followed_bits(step) / 8;
    if ((stores || has(step, "load")) && space != SPACE_SHARED && matrix_shape(step, &rows, &columns)) {
        expr stride = step_operand(step, 2, 0) ? step_source(step, 2, 32) : expr_constant(exprs, 32, columns);
        expr pitch = algebra_with(exprs, OP_MULTIPLY, algebra_resize(exprs, stride, 64, false), element);
        expr reached = step->state->reached;
        expr row = expr_leaf(exprs, OP_ITERATION, 64, loop_open(exprs, reached));
        address = algebra_binary(exprs, OP_ADD, false, address, algebra_binary(exprs, OP_MULTIPLY, false, row, pitch));
        step->state->reached = EXPR_TRUE;
        access_memory(step, space, mode, address, expr_constant(exprs, 32, columns * element));
        step->state->reached = reached;
        loop_close(exprs, algebra_with(exprs, OP_LESS, row, rows - 1));
        state_leave_loops(exprs, step->state);
    } else if (stores || has(step, "load")) {
        access_memory(step, space, mode, address, expr_unknown(exprs, 32));
    }
    step_write_unknown(step);
}

static void run_fence(const struct step *step) {
    struct walk *walk = step->frame->walk;
    if (has(step, "proxy"))
        return;
    walk->summary->system_fence |= has(step, "sys");
    walk->has_fence |= has(step, "sys") || has(step, "gpu") || has(step, "gl");
}

static void run_barrier(const struct step *step) {
    step->state->effects |= EFFECT_BARRIER;
    step_write_unknown(step);
}

static void run_dependency_control(const struct step *step) {
    if (!has(step, "wait"))
        return;
    step->state->effects |= EFFECT_DEPENDENCY_WAIT;
    step->frame->walk->has_partial_dependency_wait |=
        step->state->reached != EXPR_TRUE || step->guard != EXPR_TRUE || step->exprs->open_loop;
}

void memory_run_unlisted(const struct step *step) {
    for (unsigned i = 0; i < step->operand_count; i++) {
        if (step->operands[i].is_address && step->opcode->spaces[0] != SPACE_SHARED) {
            access_through_unknown(step, "an instruction that is not modelled");
            return;
        }
    }
    step_write_unknown(step);
}

const struct handler MEMORY_HANDLERS[] = {
    {"ld", .run = run_load},
    {"ldu", .run = run_load},
    {"st", .run = run_store},
    {"atom", .run = run_atomic},
    {"red", .run = run_reduction},
    {"cp", .run = run_copy},
    {"wmma", .run = run_matrix},
    {"tex", .run = run_texture},
    {"tld4", .run = run_texture},
    {"suld", .run = run_surface_load},
    {"sust", .run = run_surface_store},
    {"sured", .run = run_surface_reduction},
    {"tensormap", .run = run_tensor_map_edit},
    {"fence", .run = run_fence},
    {"membar", .run = run_fence},
    {"bar", .run = run_barrier},
    {"barrier", .run = run_barrier},
    {"mbarrier", .run = run_barrier},
    {"griddepcontrol", .run = run_dependency_control},
    // These take an address, but move no data in global memory.
    {"prefetch", .run = step_write_unknown},
    {"prefetchu", .run = step_write_unknown},
    {"applypriority", .run = step_write_unknown},
    {"createpolicy", .run = step_write_unknown},
    {"txq", .run = step_write_unknown},
    {"suq", .run = step_write_unknown},
    {"ldmatrix", .run = step_write_unknown},
    {"stmatrix", .run = step_write_unknown},
    {"tcgen05", .run = step_write_unknown},
    {0},
};
