#include "model/emulation.h"

#include "kernel/sass/disassembler.h"
#include "model/process.h"

// About two seconds of one core's work, and about half of that core from then on.
enum { OPERATIONS_IN_HAND = 64 << 20, OPERATIONS_PER_MICROSECOND = 16 };

struct kernel_code {
    struct sass_kernel *emulated; // NULL until it is first needed
    const char *why_not;          // that it could not be made
    size_t size;
    void *packed;
};

void emulation_attach_code(struct emulation *emulation, struct kernel *kernel,
                           const struct machine_code_record *record) {
    bool is_wanted = kernel->mangled && !kernel->code && (!kernel->summary || kernel->other_target);
    if (is_wanted && emulation->disassembler && disassembler_is_present(emulation->disassembler))
        kernel->code = alloc_copy(
            &(struct kernel_code){.size = record->count, .packed = alloc_copy(RECORD_ITEMS(record), record->count)},
            sizeof *kernel->code);
}

static void prepare(struct emulation *emulation, struct kernel_code *own) {
    struct machine_code code;
    own->why_not = "its machine code is damaged";
    char *listing = machine_code_unpack(own->packed, own->size, &code)
                        ? disassembler_listing(emulation->disassembler, &code, &own->why_not)
                        : NULL;
    if (listing)
        own->emulated = sass_kernel_create(&code, listing, &own->why_not);
    machine_code_free(&code);
    free(listing);
    free(own->packed);
    own->packed = NULL;
}

static void pay_back(struct emulation *emulation, uint64_t now) {
    if (now <= emulation->paid_until)
        return;
    uint64_t microseconds = (now - emulation->paid_until) / 1000;
    int64_t earned = (int64_t)microseconds * OPERATIONS_PER_MICROSECOND;
    emulation->spent = emulation->spent > earned ? emulation->spent - earned : 0;
    emulation->paid_until += microseconds * 1000;
}

static bool is_pointer(struct address_space *space, const struct former_accesses *former, uint64_t value) {
    return value >= LOWEST_POINTER &&
           (space_at(space, value) || space_dead_at(space, value) || (former && former_allocation_at(former, value)));
}

const struct kernel_footprint *emulation_footprint(struct process *process, struct kernel *kernel,
                                                   const struct launch_record *launch,
                                                   const struct former_accesses *former,
                                                   const struct known_memory *memory, const char **why_not) {
    struct emulation *emulation = &process->model->emulation;
    if (!kernel->code->emulated && !kernel->code->why_not)
        prepare(emulation, kernel->code);
    *why_not = kernel->code->why_not;
    if (!kernel->code->emulated)
        return NULL;
    emulation->pointers.count = 0;
    ARRAY_EACH (word, kernel->words) {
        bool rises = !emulation->pointers.count ||
                     word->offset > emulation->pointers.items[emulation->pointers.count - 1].offset;
        if (rises && is_pointer(process->space, former, launch_word(launch, word->offset)))
            ARRAY_PUSH(emulation->pointers, (struct sass_pointer){word->offset, .argument = word->parameter});
    }
    pay_back(emulation, process->now);
    int64_t budget = OPERATIONS_IN_HAND - emulation->spent, before = budget;
    struct sass_launch given = {launch_shape(launch), emulation->pointers.items, emulation->pointers.count};
    bool evaluated = memory ? sass_evaluate_in(kernel->code->emulated, &given, memory, &budget, &emulation->footprint)
                            : sass_evaluate(kernel->code->emulated, &given, &budget, &emulation->footprint);
    emulation->spent += before - budget;
    if (budget != before)
        disassembler_let_others_run(emulation->disassembler);
    *why_not = evaluated ? NULL : "the run's budget for emulating machine code was spent";
    return evaluated ? &emulation->footprint : NULL;
}

void emulation_free_code(struct kernel *kernel) {
    if (!kernel->code)
        return;
    sass_kernel_free(kernel->code->emulated);
    free(kernel->code->packed);
    free(kernel->code);
}

void emulation_free(struct emulation *emulation) {
    ARRAY_FREE(emulation->pointers);
    kernel_footprint_free(&emulation->footprint);
}
