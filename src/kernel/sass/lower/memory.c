// Instructions that touch global, local or constant memory.
#include "kernel/kernel.h"
#include "kernel/sass/lower/fate.h"
#include "kernel/sass/lower/opcodes.h"

#define SIZES "U8.S8.U16.S16.64.128."
#define WIDEST "256.ENL2.EFL2.ELL2."
#define CACHING "E.CONSTANT.STRONG.MMIO.SYS.GPU.SM.CTA.PRIVATE.EF.EN.EL.LU.EU.NA.LTC64B.LTC128B.LTC256B."
#define UPDATES "ADD.MIN.MAX.INC.DEC.AND.OR.XOR.EXCH.CAS.CAST.SPIN.FTZ.RN."
#define UPDATED_TYPES "S32.U32.S64.U64.64.128.F32.F64.F16x2.BF16x2.F32x2.F32x4.F16x4.F16x8.BF16x4.BF16x8."

static slot add_site(struct lowering *lowering, struct site site, slot address, slot guard) {
    site.block = lowering->block;
    ARRAY_PUSH(lowering->program->sites, site);
    return emit(lowering, MICRO_ACCESS, (uint32_t)lowering->program->sites.count - 1, address, guard, NO_SLOT);
}

static bool loads_one_side(const struct lowering *lowering, const struct operand *result, uint32_t size) {
    return result->form == FORM_REGISTER && fate_is_one_side(lowering, result->reg, (size + 3) / 4);
}

static bool loads_in_vain(const struct lowering *lowering, uint32_t size) {
    const struct operand *result = lowering->instruction->operands;
    for (uint32_t word = 0; result->form == FORM_REGISTER && word < (size + 3) / 4; word++)
        if (fate_of(lowering, result->reg + word) != FATE_USED)
            return true;
    return loads_one_side(lowering, result, size);
}

// A size of 0 stands for an operand that may have 32 bits or 64.
void lower_constant_reads(struct lowering *lowering, uint32_t size) {
    const struct instruction *instruction = lowering->instruction;
    for (const struct operand *operand = instruction->operands; operand->form != FORM_NONE; operand++) {
        if (operand->form != FORM_BANK || operand->bank != BANK_CONSTANTS)
            continue;
        slot offset = read_offset(lowering, operand, 0);
        bool may_be_wide =
            !size && (strstr(instruction->modifiers, "64.") || has(lowering, "WIDE") || has(lowering, "HI"));
        bool may_be_narrow = !size && (*operand->suffix || strstr(instruction->modifiers, "16.") ||
                                       strstr(instruction->modifiers, "8."));
        bool may_be_unwanted = instruction_chooses(instruction) || (size && loads_in_vain(lowering, size));
        add_site(lowering,
                 (struct site){size ? size : 4, .constant = true, .partial = may_be_narrow || may_be_unwanted}, offset,
                 lowering->guard);
        if (may_be_wide && operand->integer % 8 == 0)
            add_site(lowering, (struct site){8, .constant = true, .partial = true}, offset, lowering->guard);
    }
}

static slot next_address(struct lowering *lowering) {
    const struct operand *operand = next_operand(lowering);
    struct operand own = {FORM_REGISTER, .reg = operand->reg}, uniform = {FORM_REGISTER, .reg = operand->uniform};
    require(lowering, operand->form == FORM_ADDRESS && !operand->scaled && !*operand->suffix && has(lowering, "E"));
    slot base =
        operand->narrow ? emit_extension(lowering, read_word(lowering, &own), false) : read_pair(lowering, &own);
    if (operand->uniform == ZERO_REGISTER && !operand->integer)
        return base;
    return emit(lowering, MICRO_ADD, 0, base, read_pair(lowering, &uniform),
                lower_constant(lowering, (uint64_t)operand->integer));
}

static struct site site_for(const struct lowering *lowering, enum access_mode mode) {
    const char *opcode = lowering->instruction->opcode;
    bool is_wide_in_scope = has(lowering, "SYS") || has(lowering, "GPU");
    return (struct site){instruction_data_size(lowering->instruction), .mode = mode, .generic = !strchr(opcode, 'G'),
                         .strong = (has(lowering, "STRONG") || has(lowering, "MMIO")) && is_wide_in_scope};
}

// A predicate at the end is a second guard.
static slot next_guard(struct lowering *lowering) {
    const struct operand *second = next_if_predicate(lowering);
    return second ? emit_test(lowering, TABLE_A & TABLE_B, lowering->guard, read_predicate(lowering, second))
                  : lowering->guard;
}

static void write_loaded(struct lowering *lowering, const struct operand *result, uint32_t size, slot loaded) {
    for (unsigned i = 0; i < (size + 3) / 4; i++)
        write_word(lowering, result, i, loaded);
}

static void write_loaded_pointers(struct lowering *lowering, const struct operand *result, uint32_t size, slot address,
                                  slot loaded) {
    for (uint32_t skip = 0; skip < size; skip += sizeof(uint64_t))
        write_pair(lowering, result, skip / 4, emit(lowering, MICRO_LOAD_POINTER, skip, address, loaded, NO_SLOT));
}

static void skip_registers(struct lowering *lowering) {
    while (lowering->next->form == FORM_REGISTER)
        lowering->next++;
}

// A load that was widened counts as the bytes that are used.
static slot add_used_bytes(struct lowering *lowering, struct site site, const struct operand *result, slot address,
                           slot guard) {
    uint32_t used = fate_used_bytes(lowering, result->reg, site.size);
    slot loaded = NO_SLOT;
    for (uint32_t start = 0, end; start < site.size; start = end + 1) {
        for (end = start; end < site.size && used >> end & 1;)
            end++;
        if (end == start)
            continue;
        struct site run = site;
        run.size = end - start;
        slot place = start ? emit_binary(lowering, MICRO_ADD, address, lower_constant(lowering, start)) : address;
        loaded = add_site(lowering, run, place, guard);
    }
    return loaded == NO_SLOT ? add_site(lowering, site, address, guard) : loaded;
}

// 256 bits go to two runs of registers, and a mask may leave out some of their words.
void lower_load(struct lowering *lowering) {
    next_if_predicate(lowering);
    const struct operand *result = next_operand(lowering),
                         *second = has(lowering, "256") ? next_operand(lowering) : NULL;
    struct site site = site_for(lowering, ACCESS_READ);
    require_only(lowering, "." SIZES WIDEST CACHING);
    slot address = next_address(lowering);
    site.partial = second && lowering->next->form == FORM_INTEGER;
    lowering->next += site.partial;
    site.is_one_side =
        !site.strong && !second && lowering->has_variables && loads_one_side(lowering, result, site.size);
    slot guard = next_guard(lowering);
    slot loaded = !second && !site.strong ? add_used_bytes(lowering, site, result, address, guard)
                                          : add_site(lowering, site, address, guard);
    if (site.size >= sizeof(uint64_t) && !site.strong && !second)
        write_loaded_pointers(lowering, result, site.size, address, loaded);
    else
        write_loaded(lowering, result, second ? site.size / 2 : site.size, loaded);
    if (second)
        write_loaded(lowering, second, site.size / 2, loaded);
}

void lower_store(struct lowering *lowering) {
    require_only(lowering, "." SIZES WIDEST CACHING);
    add_site(lowering, site_for(lowering, ACCESS_WRITE), next_address(lowering), lowering->guard);
    for (int runs = has(lowering, "256") ? 2 : 1; runs > 0; runs--)
        require(lowering, next_operand(lowering)->form == FORM_REGISTER);
}

// The compiler lets one lane update an address that its whole warp would.
static slot add_update(struct lowering *lowering) {
    const struct operand *guard = &lowering->instruction->guard;
    struct site site = site_for(lowering, ACCESS_ATOMIC);
    site.scope = has(lowering, "SM") || has(lowering, "CTA") ? SCOPE_BLOCK
                 : has(lowering, "GPU")                      ? SCOPE_DEVICE
                                                             : SCOPE_SYSTEM;
    site.elected =
        !guard->inverted && !lowering->notes[guard->reg].guard && lowering->notes[guard->reg].role == ROLE_IS_LEADER;
    require_only(lowering, "." CACHING UPDATES UPDATED_TYPES);
    slot old = add_site(lowering, site, next_address(lowering), lowering->guard);
    skip_registers(lowering);
    return old;
}

void lower_atomic(struct lowering *lowering) {
    next_if_predicate(lowering);
    const struct operand *result = next_operand(lowering);
    write_loaded(lowering, result, instruction_data_size(lowering->instruction), add_update(lowering));
}

void lower_reduction(struct lowering *lowering) {
    add_update(lowering);
}

// With ZFILL, the address's lowest bits say how much to leave out.
void lower_async_copy(struct lowering *lowering) {
    struct site site = site_for(lowering, ACCESS_READ);
    site.partial = has(lowering, "ZFILL");
    require_only(lowering, ".64.128.BYPASS.ZFILL." CACHING);
    require(lowering, next_operand(lowering)->form == FORM_ADDRESS);
    slot address = next_address(lowering);
    if (site.partial)
        address = emit_binary(lowering, MICRO_ADD, address,
                              emit_binary(lowering, MICRO_MULTIPLY, lower_constant(lowering, UINT64_MAX),
                                          emit(lowering, MICRO_LOGIC, TABLE_A & TABLE_B, address,
                                               lower_constant(lowering, site.size - 1), NO_SLOT)));
    add_site(lowering, site, address, next_guard(lowering));
}

static void note_function(struct lowering *lowering, const struct operand *source) {
    const struct machine_code *code = &lowering->program->code;
    uint32_t place = (uint32_t)source->integer;
    const uint16_t terms[] = {source->reg, source->uniform};
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        const struct register_note *note = read_note(lowering, &(struct operand){FORM_REGISTER, .reg = terms[i]});
        if (terms[i] != ZERO_REGISTER && (!note || note->role != ROLE_CONSTANT))
            return;
        place += terms[i] == ZERO_REGISTER ? 0 : note->number;
    }
    ARRAY_EACH (symbol, code->symbols)
        if (symbol->kind == SYMBOL_FUNCTION && symbol->place == place)
            write_role(lowering, ROLE_FUNCTION, (uint32_t)(symbol - code->symbols.items));
}

static slot extend_loaded(struct lowering *lowering, slot value, uint32_t size) {
    bool is_signed = has(lowering, "S8") || has(lowering, "S16");
    return size < 4 ? emit_unary(lowering, is_signed ? MICRO_SIGNED_LOW : MICRO_LOW, 8 * size, value) : value;
}

void lower_bank_load(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering), *source = next_operand(lowering);
    uint32_t size = instruction_data_size(lowering->instruction);
    require_only(lowering, "." SIZES);
    require(lowering, source->form == FORM_BANK && !*source->suffix);
    for (uint32_t word = (size + 3) / 4; word-- > 0;)
        write_word(lowering, result, word,
                   extend_loaded(lowering, read_bank(lowering, source, 4 * word, size < 4 ? size : 4), size));
    if (source->bank == BANK_ADDRESSES)
        note_function(lowering, source);
}

static uint32_t frame_place(const struct operand *place, uint32_t word) {
    bool is_fixed =
        place->reg == STACK_POINTER && place->uniform == ZERO_REGISTER && (uint64_t)place->integer < INT16_MAX;
    return is_fixed ? (uint32_t)place->integer / 4 + word + 1 : 0;
}

// Only whole words of the stack are followed.
void lower_local_load(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering), *source = next_operand(lowering);
    require_only(lowering, ".64.128.LU.");
    for (uint32_t word = 0; word < instruction_data_size(lowering->instruction) / 4; word++)
        write_word(
            lowering, result, word,
            emit_unary(lowering, MICRO_LOAD_LOCAL, frame_place(source, word), read_offset(lowering, source, 4 * word)));
}

void lower_local_store(struct lowering *lowering) {
    const struct operand *place = next_operand(lowering), *source = next_operand(lowering);
    uint32_t size = instruction_data_size(lowering->instruction);
    require_only(lowering, "." SIZES CACHING);
    require(lowering, source->form == FORM_REGISTER);
    for (uint32_t word = 0; word < (size + 3) / 4; word++) {
        slot value = size < 4                       ? emit_unary(lowering, MICRO_UNKNOWN, 0, NO_SLOT)
                     : source->reg == ZERO_REGISTER ? NO_SLOT
                                                    : read_register(lowering, source->reg + word);
        emit(lowering, MICRO_STORE_LOCAL, frame_place(place, word), read_offset(lowering, place, 4 * word), value,
             lowering->guard);
    }
}

static void lower_hidden(struct lowering *lowering, enum hidden_cause cause) {
    lowering->next = lowering->instruction->operands + lowering->instruction->count;
    emit_unary(lowering, MICRO_HIDDEN, cause, NO_SLOT);
}

// The ends of the names tell loads and stores from atomics and reductions.
static void lower_described(struct lowering *lowering, enum descriptor_kind kind, slot descriptor) {
    const char *opcode = lowering->instruction->opcode;
    enum access_mode mode = kind == DESCRIPTOR_TEXTURE || strstr(opcode, "LD") ? ACCESS_READ
                            : strstr(opcode, "ST")                             ? ACCESS_WRITE
                                                                               : ACCESS_ATOMIC;
    lowering->next = lowering->instruction->operands + lowering->instruction->count;
    emit(lowering, MICRO_DESCRIBED, kind, descriptor, lower_constant(lowering, mode), NO_SLOT);
}

// From sm_90 on, a handle that all threads share is in the one uniform register.
void lower_texture(struct lowering *lowering) {
    for (const struct operand *operand = lowering->instruction->operands; operand->form != FORM_NONE; operand++) {
        if (operand->form == FORM_REGISTER && operand->reg >= FIRST_UNIFORM) {
            lower_described(lowering, lowering->instruction->opcode[0] == 'T' ? DESCRIPTOR_TEXTURE : DESCRIPTOR_SURFACE,
                            read_register(lowering, operand->reg));
            return;
        }
    }
    lower_hidden(lowering, HIDDEN_TEXTURE);
}

void lower_tensor_copy(struct lowering *lowering) {
    const struct operand *map = &lowering->instruction->operands[1];
    lowering->program->has_tensor_maps = true;
    if (map->form == FORM_ADDRESS && map->reg == ZERO_REGISTER && !map->integer)
        lower_described(lowering, DESCRIPTOR_TENSOR_MAP,
                        read_pair(lowering, &(struct operand){FORM_REGISTER, .reg = map->uniform}));
    else
        lower_hidden(lowering, HIDDEN_TENSOR_MAP);
}

void lower_bulk_copy(struct lowering *lowering) {
    lower_hidden(lowering, HIDDEN_BULK_COPY);
}

void lower_fence(struct lowering *lowering) {
    lowering->program->has_system_fence |= has(lowering, "SYS");
    lowering->program->has_fence |= has(lowering, "SYS") || has(lowering, "GPU");
}

// Dropping all of the cache is how an acquire ends. Prefetches touch nothing; to discard a line is to write it.
void lower_invalidation(struct lowering *lowering) {
    lowering->program->has_fence |= has(lowering, "IVALL");
    lowering->next = lowering->instruction->operands + lowering->instruction->count;
    require_only(lowering, ".IVALL.E.PF1.PF2.IV.");
}
