#include "model/library_calls.h"

static struct blind_spot *operands_unknown(struct process *process, const char *function) {
    return coverage_blind_spot(process->coverage,
                               (struct blind_spot_cause){BLIND_SPOT_LIBRARY_CALL, .detail = function});
}

static void name_access(struct access *access, const struct library_operand_item *operand) {
    access->operand = operand->name;
    access->workspace = operand->flags & LIBRARY_OPERAND_WORKSPACE;
}

static const struct library_operand_item *operand_under(const struct library_call_item *call,
                                                        const struct access *access) {
    uint64_t address = allocation_address_of(access->allocation, access->region.start);
    LIBRARY_OPERAND_EACH (operand, call)
        if (library_operand_holds(operand, address))
            return operand;
    return NULL;
}

void library_name_accesses(struct process *process, const struct library_call_item *call) {
    ARRAY_EACH (access, process->accesses) {
        const struct library_operand_item *operand = operand_under(call, access);
        if (operand)
            name_access(access, operand);
    }
}

static void add_piece(struct process *process, const struct library_operand_item *operand, const struct region *piece,
                      bool sure) {
    struct access *access = access_add(&process->accesses, piece, operand->mode, EVIDENCE_LIBRARY);
    name_access(access, operand);
    if (sure)
        space_resolve_last(process->space, &process->accesses);
    else
        space_resolve_last_bound(process->space, &process->accesses);
}

// Which of a workspace's bytes a call uses is the library's choice, so the first stands for its claim to them all.
static void add_operand(struct process *process, const struct library_operand_item *operand, bool sure) {
    struct region pieces[OPERAND_PIECES_MAX];
    bool is_workspace = operand->flags & LIBRARY_OPERAND_WORKSPACE;
    size_t count = library_operand_pieces(operand, pieces);
    if (is_workspace && sure && count)
        add_piece(process, operand, &(struct region){.start = pieces[0].start, .width = 1}, true);
    for (size_t i = 0; i < count; i++)
        add_piece(process, operand, &pieces[i], sure && !is_workspace);
}

// `array` is the operand that holds the pointers. Returns whether all of them are known.
static bool add_batch(struct process *process, const struct library_operand_item *operand,
                      const struct library_operand_item *array, bool sure) {
    size_t first = process->accesses.count;
    struct library_operand_item member = *operand;
    uint64_t offset = 0;
    for (uint64_t pointer;
         offset < array->region.width && tables_pointer_at(process, array->region.start + offset, &pointer);
         offset += sizeof pointer) {
        member.region.start = operand->region.start + pointer;
        add_operand(process, &member, sure);
    }
    for (size_t i = first; i < process->accesses.count; i++)
        process->accesses.items[i].loaded = true;
    return offset >= array->region.width;
}

// What the kernel's code or arguments suggest is kept for the operands that the call does not give.
static void guess_the_rest(struct process *process, const struct launch_record *launch, uint32_t module_copy) {
    access_list *accesses = &process->accesses;
    size_t kept = 0;
    kernels_accesses(process, launch, module_copy, &(struct launch_knowledge){0});
    ARRAY_EACH (access, *accesses)
        if (access->certainty == CERTAINTY_EXACT || !operand_under(record_library_call(&launch->head), access))
            accesses->items[kept++] = *access;
    accesses->count = kept;
}

// The call as a whole touches its operands, in the order of its stream, so each kernel there stands for all of it.
// A stream of the library's own may not follow that one, unless its kernel is handed an operand.
const struct kernel *library_launch_accesses(struct process *process, const struct launch_record *launch,
                                             uint32_t module_copy, struct launch_knowledge *knowledge) {
    const struct library_call_item *call = record_library_call(&launch->head);
    bool partial = call->flags & LIBRARY_CALL_PARTIAL, elsewhere = call->flags & LIBRARY_CALL_ELSEWHERE;
    if (partial)
        guess_the_rest(process, launch, module_copy);
    knowledge->exact = true;
    knowledge->communicates = call->flags & LIBRARY_CALL_COMMUNICATES;
    LIBRARY_OPERAND_EACH (operand, call) {
        bool is_workspace = operand->flags & LIBRARY_OPERAND_WORKSPACE;
        bool sure = !(operand->flags & LIBRARY_OPERAND_BOUND);
        if (operand->flags & LIBRARY_OPERAND_INDIRECT) {
            bool is_known =
                operand != RECORD_ITEMS(call) && !elsewhere && add_batch(process, operand, operand - 1, sure);
            partial |= !is_known;
            knowledge->exact &= sure;
        } else if (!(is_workspace || elsewhere) || library_operand_is_handed(operand, launch)) {
            add_operand(process, operand, sure);
            knowledge->exact &= sure && !(is_workspace && process->measured.chosen);
        }
    }
    if (partial) {
        knowledge->exact = false;
        knowledge->missed = operands_unknown(process, process_name(process, call->name));
    }
    return kernels_find(&process->kernels, launch->kernel);
}

void library_blame_call(struct process *process, const struct operation *operation,
                        struct launch_knowledge *knowledge) {
    const char *function = process_stack(process, operation->call.stack, operation->kernel)->library_call;
    if (function)
        knowledge->missed = operands_unknown(process, function);
}
