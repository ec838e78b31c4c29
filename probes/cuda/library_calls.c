#include "cuda/library_calls.h"

#include "cuda/work.h"
#include "runtime/library_call.h"

static bool is_touched_in(const struct call_operand *operand, uint64_t stream) {
    return operand->stream == stream || operand->stream == ANY_STREAM;
}

// Returns whether earlier work of the call had it too.
static bool note_pointer(struct library_call *call, size_t earlier, const struct region *workspace, uint64_t pointer) {
    if (pointer - workspace->start >= workspace->width)
        return false;
    for (size_t i = 0; i < call->handed_count; i++)
        if (call->handed[i] == pointer)
            return i < earlier;
    if (call->handed_count < RELAYED_POINTERS_MAX)
        call->handed[call->handed_count++] = pointer;
    return false;
}

// Many of cuBLAS's kernels are handed the workspace whether they need it or not. But when two steps of one call have
// the same pointer into it, the first leaves something there for the second.
static bool is_relayed(struct library_call *call, const struct region *workspace, const struct record *work) {
    const struct launch_record *launch = (const struct launch_record *)work;
    const struct transfer_record *transfer = (const struct transfer_record *)work;
    size_t earlier = call->handed_count;
    bool relayed = false;
    for (size_t i = 0; work->type == RECORD_LAUNCH && i < launch->count / sizeof(uint64_t); i++)
        relayed |= note_pointer(call, earlier, workspace, ((const uint64_t *)RECORD_ITEMS(launch))[i]);
    for (size_t i = 0; work->type == RECORD_TRANSFER && i < transfer->count; i++)
        note_pointer(call, earlier, workspace, ((const struct operand_item *)RECORD_ITEMS(transfer))[i].region.start);
    return relayed;
}

void library_call_attach(void) {
    struct library_call *call = streamsan_library_call();
    struct handle_record *work = work_latest();
    if (!call || (work->head.type != RECORD_LAUNCH && work->head.type != RECORD_TRANSFER))
        return;
    uint64_t stream = work->handle;
    struct library_call_item item = {streamsan_name(call->function), call->flags, call->serial, 0};
    work->call.flags |= WORK_IN_LIBRARY_CALL;
    ARRAY_EACH (operand, call->operands)
        item.count += is_touched_in(operand, stream);
    bool elsewhere = !item.count && call->operands.count;
    if (elsewhere) {
        item.flags |= LIBRARY_CALL_ELSEWHERE;
        item.count = (uint32_t)call->operands.count;
    }
    struct library_call_item *added = work_extend(sizeof item + item.count * sizeof(struct library_operand_item));
    struct library_operand_item *next = (struct library_operand_item *)(added + 1);
    *added = item;
    ARRAY_EACH (operand, call->operands) {
        if (!elsewhere && !is_touched_in(operand, stream))
            continue;
        *next = operand->item;
        if (operand->needs_relay && !is_relayed(call, &operand->item.region, work_latest()))
            next->flags |= LIBRARY_OPERAND_BOUND;
        next++->name = streamsan_operand_name(operand);
    }
}
