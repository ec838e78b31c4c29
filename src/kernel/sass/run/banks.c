#include "kernel/sass/run/banks.h"

#include "kernel/sass/driver_bank.h"
#include "kernel/sass/run/tables.h"

static const struct value UNKNOWN = {.unknown = true};

static struct value read_bytes(const void *bytes, size_t count, uint64_t offset, uint32_t size) {
    uint64_t number = 0;
    if (offset + size > count)
        return UNKNOWN;
    memcpy(&number, (const char *)bytes + offset, size);
    return value_of(number);
}

struct value bank_load_argument(struct machine *machine, uint64_t offset, uint32_t size) {
    const struct kernel_launch *shape = &machine->launch->shape;
    struct value value = read_bytes(shape->arguments, shape->arguments_size, offset, size);
    size_t word = offset / sizeof(uint64_t);
    if (value.unknown || word >= ARGUMENT_WORDS)
        return UNKNOWN;
    value.is_upper = machine->is_pointer[word] && offset % sizeof(uint64_t);
    if (size == 4)
        value.argument = (uint16_t)(offset / 4 + 1);
    else
        value.inputs = inputs_candidate(&machine->algebra.inputs, (uint32_t)offset, size);
    if (machine->is_pointer[word] && size < 4)
        bases_pin(&machine->algebra.bases, (base)(FIRST_ARGUMENT_BASE + word));
    else if (machine->is_pointer[word])
        value.base = (base)(FIRST_ARGUMENT_BASE + word);
    return value;
}

static struct value load_from_driver(const struct machine *machine, uint64_t offset, uint32_t size) {
    const struct driver_bank *layout = driver_bank_of(machine->program->code.target);
    const struct kernel_launch *shape = &machine->launch->shape;
    uint64_t last_word = offset + size - 4;
    if (offset - layout->block_size < sizeof shape->block)
        return read_bytes(shape->block, sizeof shape->block, offset - layout->block_size, size);
    if (offset - layout->grid_size < sizeof shape->grid)
        return read_bytes(shape->grid, sizeof shape->grid, offset - layout->grid_size, size);
    if (offset - layout->arguments_window < sizeof(uint64_t) && machine->program->has_tensor_maps)
        return read_bytes(&(uint64_t){ARGUMENTS_WINDOW}, sizeof(uint64_t), offset - layout->arguments_window, size);
    if (offset - layout->grid_workspace < sizeof(uint64_t))
        return read_bytes((uint32_t[]){GRID_WORKSPACE >> 32, (uint32_t)GRID_WORKSPACE}, sizeof(uint64_t),
                          offset - layout->grid_workspace, size);
    if (offset == layout->stack_pointer && size == 4)
        return value_of(STACK_TOP);
    if (offset == layout->local_window && size == 4) // a callee takes it off again, so any number serves
        return value_of(0);
    return (struct value){.base = last_word == layout->local_window + 4 ? LOCAL_BASE
                                  : last_word == SHARED_WINDOW_WORD     ? SHARED_BASE
                                                                        : NO_BASE,
                          .unknown = true};
}

static struct value load_address(const struct machine_code *code, uint64_t offset, uint32_t size) {
    for (size_t i = 0; i < code->symbols.count && FIRST_VARIABLE_BASE + i < FIRST_SET_BASE && size >= 4; i++) {
        const struct code_symbol *symbol = &code->symbols.items[i];
        if (symbol->kind != SYMBOL_VARIABLE || offset - symbol->place >= sizeof(uint64_t))
            continue;
        uint64_t address = variable_address((base)(FIRST_VARIABLE_BASE + i)) + (uint64_t)(int32_t)symbol->amount;
        struct value value = read_bytes(&address, sizeof address, offset - symbol->place, size);
        value.base = (base)(FIRST_VARIABLE_BASE + i);
        return value;
    }
    return UNKNOWN;
}

struct value bank_load(struct machine *machine, unsigned bank, const struct value *place, uint32_t size) {
    const struct machine_code *code = &machine->program->code;
    struct value pointer;
    if (bank == BANK_CONSTANTS && machine->loads && load_constant_pointer(machine, *place, size, &pointer))
        return pointer;
    if (place->unknown || (bank != BANK_DRIVER && bank != BANK_LITERALS && bank != BANK_ADDRESSES))
        return (struct value){.base = bank == BANK_DRIVER && size >= 4 ? ANY_ARGUMENT_BASE : NO_BASE, .unknown = true};
    uint64_t offset = value_fix(&machine->algebra, place, UINT32_MAX);
    if (offset % size || !bases_pin(&machine->algebra.bases, place->base))
        return UNKNOWN;
    if (bank == BANK_LITERALS)
        return read_bytes(code->literals.items, code->literals.count, offset, size);
    if (bank == BANK_ADDRESSES)
        return load_address(code, offset, size);
    return code->arguments_at && offset >= code->arguments_at
               ? bank_load_argument(machine, offset - code->arguments_at, size)
               : load_from_driver(machine, offset, size);
}
