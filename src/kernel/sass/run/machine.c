#include "kernel/sass/run/machine.h"

#include "kernel/sass/driver_bank.h"
#include "kernel/sass/run/banks.h"
#include "kernel/sass/run/tables.h"

enum { ACCESS_COST = 4, VALUES_PER_OPERATION = 4 };

void machine_open(struct machine *machine, const struct program *program, const struct sass_launch *launch) {
    *machine = (struct machine){program, launch, .algebra.bases.inputs = &machine->algebra.inputs};
    machine->constants = alloc_zeroed(program->constants.count * sizeof *machine->constants);
    for (size_t i = 0; i < program->constants.count; i++)
        machine->constants[i].affine.first = program->constants.items[i];
    for (size_t i = 0; i < launch->pointer_count; i++)
        machine->is_pointer[launch->pointers[i].offset / sizeof(uint64_t) % ARGUMENT_WORDS] = true;
    ARRAY_EACH (micro, program->micros)
        machine->has_stack |= micro->kind == MICRO_STORE_LOCAL;
    touches_open(&machine->touches, program->sites.count);
}

void machine_close(struct machine *machine) {
    for (struct threads *threads; (threads = machine->spare); free(threads))
        machine->spare = threads->next;
    free(machine->constants);
    ARRAY_FREE(machine->algebra.bases.sets);
    touches_close(&machine->touches);
}

static struct threads *take_spare(struct machine *machine) {
    struct threads *threads = machine->spare;
    size_t values = machine->program->slot_count + (machine->has_stack ? STACK_WORDS_MAX : 0);
    if (!threads)
        return alloc_resize(NULL, sizeof *threads + values * sizeof(struct value));
    machine->spare = threads->next;
    return threads;
}

struct threads *threads_create(struct machine *machine) {
    struct threads *threads = take_spare(machine);
    *threads = (struct threads){.block = BLOCK_ENTRY};
    for (enum axis axis = 0; axis < AXES; axis++)
        box_set_count(&threads->box, axis, 1);
    for (uint32_t i = 0; i < machine->program->slot_count; i++)
        threads->values[i] = (struct value){.unknown = true};
    return threads;
}

struct threads *threads_copy(struct machine *machine, const struct threads *original) {
    size_t values = machine->program->slot_count + original->stack_words;
    machine->budget -= (int64_t)(values / VALUES_PER_OPERATION);
    return memcpy(take_spare(machine), original, sizeof *original + values * sizeof(struct value));
}

void threads_release(struct machine *machine, struct threads *threads) {
    if (!threads)
        return;
    threads->next = machine->spare;
    machine->spare = threads;
}

// STACK_WORDS_MAX or more if it is not followed.
static uint64_t stack_index(struct machine *machine, const struct value *address) {
    return (STACK_TOP - 1 - value_fix(&machine->algebra, address, UINT32_MAX)) / sizeof(uint32_t);
}

// A store that we cannot place may be to any word.
static void blur_stack(struct machine *machine, struct threads *threads, const struct value *stored) {
    struct value *stack = threads->values + machine->program->slot_count;
    for (uint32_t i = 0; i < threads->stack_words; i++)
        value_join(&machine->algebra, &stack[i], stored, UINT32_MAX);
    machine->budget -= threads->stack_words / VALUES_PER_OPERATION;
}

static void store_local(struct machine *machine, struct threads *threads, const struct value *const operands[3]) {
    struct value *stack = threads->values + machine->program->slot_count;
    if (operands[0]->unknown) {
        blur_stack(machine, threads, operands[1]);
        return;
    }
    uint64_t index = stack_index(machine, operands[0]);
    if (index >= STACK_WORDS_MAX || machine->algebra.box.narrowed)
        return;
    while (threads->stack_words <= index)
        stack[threads->stack_words++] = (struct value){.unknown = true};
    if (operands[2]->unknown)
        value_join(&machine->algebra, &stack[index], operands[1], UINT32_MAX);
    else
        stack[index] = *operands[1];
}

static struct value load_local(struct machine *machine, const struct threads *threads, const struct value *address) {
    uint64_t index = address->unknown ? UINT64_MAX : stack_index(machine, address);
    return index < threads->stack_words ? threads->values[machine->program->slot_count + index]
                                        : (struct value){.unknown = true};
}

// The source lane must be in the box: what others hold is not known.
static struct value broadcast(struct machine *machine, const struct threads *threads, struct value value,
                              const struct value *lane) {
    enum { WARP_SIZE = 32 };
    uint64_t source = lane->unknown || lane->base ? WARP_SIZE : value_fix(&machine->algebra, lane, WARP_SIZE - 1);
    uint64_t distance = source - threads->first_lane;
    if (source == WARP_SIZE || machine->launch->shape.block[0] % WARP_SIZE ||
        distance >= machine->algebra.box.counts[AXIS_LANE])
        return (struct value){.unknown = true, .heard = value.heard};
    value.affine.first += value.affine.slopes[AXIS_LANE] * distance;
    value.affine.slopes[AXIS_LANE] = 0;
    return value;
}

// A distance between pointers, or an argument that data chose, may be only an offset from a pointer that was loaded.
static bool hides_pointer(const struct site *site, base member, bool may_point) {
    if (member == LOCAL_BASE || member == SHARED_BASE)
        return !site->generic;
    return member == UNKNOWN_BASE || (may_point && (member == SUBTRACTED_BASE || member == ANY_ARGUMENT_BASE));
}

static void touch_anywhere(struct machine *machine, struct threads *threads, struct touch_kind kind, bool may_point) {
    const struct site *site = &machine->program->sites.items[kind.site];
    struct base_set bases = bases_members(&machine->algebra.bases, kind.base ? kind.base : UNKNOWN_BASE);
    kind.extent = EXTENT_OPEN;
    MEMBER_EACH (member, bases) {
        if ((*member == LOCAL_BASE || *member == UNKNOWN_BASE) && site->generic && site->mode != ACCESS_READ)
            blur_stack(machine, threads, &(struct value){.unknown = true, .may_point = true});
        kind.base = *member;
        if (hides_pointer(site, *member, may_point))
            machine->touches.hidden |= 1U << HIDDEN_POINTER;
        if (*member <= ANY_ARGUMENT_BASE || *member == CONSTANTS_BASE || base_is_variable(*member))
            touches_add(&machine->touches, site, kind, NULL, NULL);
    }
}

static struct value access(struct machine *machine, struct threads *threads, uint32_t index, struct value address,
                           const struct value *guard) {
    const struct site *site = &machine->program->sites.items[index];
    struct thread_box *box = &machine->algebra.box;
    struct value loaded = {.unknown = true, .heard = site_signals(site) ? index + 1 : 0};
    value_flatten(&machine->algebra, &address);
    if ((!guard->unknown && !value_fix(&machine->algebra, guard, 1)) || box->narrowed)
        return loaded;
    bool is_made = !guard->unknown || (site->elected && !(address.inputs & THREAD_INPUT));
    bool may_be_unwanted = site->partial || (site->is_one_side && base_is_variable(address.base));
    struct touch_kind kind = {index, site->constant ? CONSTANTS_BASE : address.base,
                              is_made && !machine->unsure && !may_be_unwanted ? EXTENT_TIGHT : EXTENT_BOUNDED,
                              !threads->may_have_waited};
    machine->budget -= ACCESS_COST;
    kind.base = kind.base == SUBTRACTED_BASE ? NO_BASE : kind.base;
    if (address.unknown) {
        touch_anywhere(machine, threads, kind, address.may_point);
        return loaded;
    }
    if (is_in_grid_workspace(address.affine.first))
        return (struct value){.unknown = true};
    if (address.affine.first - ARGUMENTS_WINDOW < machine->launch->shape.arguments_size) { // it may load any of them
        machine->touches.hidden |= 1U << HIDDEN_POINTER;
        return loaded;
    }
    // A known address of several pointers has them all pinned.
    kind.base = kind.base < FIRST_SET_BASE ? kind.base : NO_BASE;
    machine->budget -= touches_add(&machine->touches, site, kind, &address.affine, box);
    return loaded;
}

// A tensor map is named by its address, and a texture or surface by a word that comes straight from the arguments.
static void use_descriptor(struct machine *machine, const struct threads *threads, enum descriptor_kind kind,
                           struct value descriptor, enum access_mode mode) {
    uint64_t offset = descriptor.argument ? (descriptor.argument - 1) * sizeof(uint32_t) : UINT64_MAX;
    if (kind == DESCRIPTOR_TENSOR_MAP) {
        value_flatten(&machine->algebra, &descriptor);
        offset = descriptor.unknown || descriptor.base
                     ? UINT64_MAX
                     : value_fix(&machine->algebra, &descriptor, UINT64_MAX) - ARGUMENTS_WINDOW;
    }
    if (machine->algebra.box.narrowed)
        return;
    if (offset < machine->launch->shape.arguments_size)
        descriptor_uses_add(
            &machine->touches.descriptors,
            (struct descriptor_use){(uint32_t)offset, kind, mode, .before_dependency_wait = !threads->may_have_waited});
    else
        machine->touches.hidden |= 1U << (kind == DESCRIPTOR_TENSOR_MAP ? HIDDEN_TENSOR_MAP : HIDDEN_TEXTURE);
}

// Returns how many steps to skip.
static uint32_t run_step(struct machine *machine, struct threads *threads, const struct micro *micro,
                         const struct value *const operands[3], struct value *result) {
    *result = (struct value){.unknown = true};
    value_use(&machine->algebra, operands[0]);
    value_use(&machine->algebra,
              operands[micro->kind == MICRO_STORE_LOCAL ? 2 : 1]); // what is stored decides nothing yet
    switch (micro->kind) {
    case MICRO_SKIP_UNLESS:
        return operands[0]->unknown || value_fix(&machine->algebra, operands[0], 1) ? 0 : micro->detail;
    case MICRO_BROADCAST:
        *result = broadcast(machine, threads, *operands[0], operands[1]);
        break;
    case MICRO_LOAD_BANK:
        *result = bank_load(machine, (unsigned)operands[1]->affine.first, operands[0], micro->detail);
        break;
    case MICRO_LOAD_LOCAL:
        *result = load_local(machine, threads, operands[0]);
        break;
    case MICRO_STORE_LOCAL:
        store_local(machine, threads, operands);
        break;
    case MICRO_ACCESS:
        *result = access(machine, threads, micro->detail, *operands[0], operands[1]);
        break;
    case MICRO_LOAD_POINTER:
        if (!machine->loads || !load_pointer(machine, *operands[0], micro->detail, result))
            *result = *operands[1];
        break;
    case MICRO_DESCRIBED:
        use_descriptor(machine, threads, micro->detail, *operands[0], operands[1]->affine.first);
        break;
    case MICRO_HIDDEN:
        machine->touches.hidden |= 1U << micro->detail;
        break;
    default:
        threads->may_have_waited = true;
    }
    result->inputs |= operands[0]->inputs & THREAD_INPUT;
    result->may_point |= result->unknown && !result->base;
    return 0;
}

static const struct value *slot_value(const struct machine *machine, const struct threads *threads, slot place) {
    return place < FIRST_CONSTANT ? &threads->values[place] : &machine->constants[place - FIRST_CONSTANT];
}

static const struct edge *choose_edge(struct machine *machine, const struct block *block,
                                      const struct value *condition) {
    const struct program *program = machine->program;
    value_use(&machine->algebra, condition);
    if (condition->unknown) {
        uint32_t heard_at = condition->heard ? program->sites.items[condition->heard - 1].block : NO_BLOCK;
        if (heard_at != NO_BLOCK && program->blocks.items[heard_at].rank >= block->loop_start &&
            program->blocks.items[heard_at].rank < block->loop_end)
            touches_note_poll(&machine->touches, condition->heard - 1);
        if (block->loop_end)
            touches_note_data_loop(&machine->touches, block);
        return NULL;
    }
    uint64_t number = value_fix(&machine->algebra, condition, UINT32_MAX);
    EDGE_EACH (edge, program, block)
        if (edge->condition == number)
            return edge;
    machine->touches.hidden |= 1U << HIDDEN_INSTRUCTION;
    return NULL;
}

const struct edge *machine_run_block(struct machine *machine, struct threads *threads) {
    const struct program *program = machine->program;
    const struct block *block = &program->blocks.items[threads->block];
    machine->budget--;
    while (threads->step < block->count) {
        const struct micro *micro = &program->micros.items[block->first + threads->step];
        const struct value *const operands[3] = {slot_value(machine, threads, micro->a),
                                                 slot_value(machine, threads, micro->b),
                                                 slot_value(machine, threads, micro->c)};
        struct value result;
        uint32_t skipped = 0;
        machine->budget--;
        if (micro->kind <= MICRO_COMPARE_REAL)
            value_compute(&machine->algebra, micro, operands, &result);
        else
            skipped = run_step(machine, threads, micro, operands, &result);
        if (machine->algebra.box.narrowed)
            return NULL;
        threads->values[micro->result] = result;
        threads->step += 1 + skipped;
    }
    return block->edge_count == 1 ? &program->edges.items[block->first_edge]
                                  : choose_edge(machine, block, slot_value(machine, threads, block->condition));
}
