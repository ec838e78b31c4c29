#include "kernel/sass/run/tables.h"

#include "base/range_map.h"
#include "kernel/sass/run/banks.h"

static struct byte_range range_of(const struct thread_box *box, const struct affine *address) {
    struct byte_range range = {address->first, address->first + 1};
    AXIS_EACH (axis, box->live) {
        uint64_t reach = address->slopes[axis] * (box->counts[axis] - 1);
        *((int64_t)reach < 0 ? &range.start : &range.end) += reach;
    }
    return range;
}

static int argument_behind(const struct machine *machine, base from) {
    if (!base_is_argument(from))
        return -1;
    size_t offset = (size_t)(from - FIRST_ARGUMENT_BASE) * sizeof(uint64_t);
    for (size_t i = 0; i < machine->launch->pointer_count; i++)
        if (machine->launch->pointers[i].offset == offset)
            return machine->launch->pointers[i].argument;
    return loads_argument(machine->loads, offset);
}

static bool load(struct machine *machine, const char *variable, const struct value *address, uint32_t size,
                 struct value *loaded) {
    struct byte_range range = range_of(&machine->algebra.box, &address->affine);
    if (!loads_may_find(machine->loads, variable, range.start, range.end - 1))
        return false;
    uint64_t place = value_fix(&machine->algebra, address, UINT64_MAX), half = place % sizeof(uint64_t);
    uint32_t offset;
    if (place % size ||
        !loads_take(machine->loads, variable, place - half, argument_behind(machine, address->base), &offset) ||
        offset / sizeof(uint64_t) >= ARGUMENT_WORDS)
        return false;
    machine->is_pointer[offset / sizeof(uint64_t)] = true;
    *loaded = bank_load_argument(machine, offset + half, size);
    return true;
}

bool load_pointer(struct machine *machine, struct value address, uint32_t skip, struct value *loaded) {
    const struct machine_code *code = &machine->program->code;
    const char *variable = NULL;
    if (address.unknown)
        return false;
    value_flatten(&machine->algebra, &address);
    address.affine.first += skip;
    if (base_is_variable(address.base)) {
        variable = code_symbol_name(code, &code->symbols.items[address.base - FIRST_VARIABLE_BASE]);
        address.affine.first -= variable_address(address.base);
    }
    return load(machine, variable, &address, sizeof(uint64_t), loaded);
}

bool load_constant_pointer(struct machine *machine, struct value place, uint32_t size, struct value *loaded) {
    const struct machine_code *code = &machine->program->code;
    if (place.unknown || size < sizeof(uint32_t))
        return false;
    value_flatten(&machine->algebra, &place);
    ARRAY_EACH (symbol, code->symbols) {
        if (symbol->kind == SYMBOL_CONSTANT && place.affine.first - symbol->place < symbol->amount) {
            place.affine.first -= symbol->place;
            return load(machine, code_symbol_name(code, symbol), &place, size, loaded);
        }
    }
    return false;
}
