#include "order/transfers.h"

static bool on_host(const struct operand_item *operand) {
    return operand->memory == MEMORY_PAGEABLE || operand->memory == MEMORY_PINNED;
}

static struct transfer_return done(enum grade grade) {
    return (struct transfer_return){.itself = grade, .earlier = grade};
}

// Memsets do not wait, except on pinned memory. Only older manuals say the same of managed memory.
static struct transfer_return plain_fill(const struct operand_item *target) {
    if (on_host(target) || target->flags & OPERAND_SYNC_MEMOPS)
        return done(GRADE_GUARANTEED);
    return done(target->memory == MEMORY_MANAGED ? GRADE_PRACTICAL : GRADE_NONE);
}

static struct transfer_return plain_copy(const struct operand_item *from, const struct operand_item *to, bool peer) {
    if (on_host(to) || from->memory == MEMORY_PINNED || (from->flags | to->flags) & OPERAND_SYNC_MEMOPS)
        return done(GRADE_GUARANTEED);
    bool managed = from->memory == MEMORY_MANAGED || to->memory == MEMORY_MANAGED;
    struct transfer_return result = done(managed ? GRADE_PRACTICAL : GRADE_NONE);
    // Pageable data is staged once the stream is idle, and may reach the device after the call returns.
    if (from->memory == MEMORY_PAGEABLE) {
        result.earlier = GRADE_GUARANTEED;
        return result;
    }
    result.joins_devices = peer || (!managed && from->context && to->context && from->context != to->context);
    result.may_leave_device = !managed && ((!from->context && !from->array) || (!to->context && !to->array));
    return result;
}

static struct transfer_return async_copy(const struct operand_item *from, const struct operand_item *to) {
    if (on_host(from) && on_host(to))
        return done(GRADE_GUARANTEED);
    return done(to->memory == MEMORY_PAGEABLE ? GRADE_PRACTICAL : GRADE_NONE);
}

struct transfer_return transfer_return(const struct transfer_record *transfer) {
    const struct operand_item *operands = RECORD_ITEMS(transfer);
    uint32_t flags = transfer->call.flags;
    if (flags & TRANSFER_FILL)
        return transfer->count == 1 && !(flags & TRANSFER_ASYNC) ? plain_fill(operands) : done(GRADE_NONE);
    if (flags & TRANSFER_BATCH || transfer->count != 2)
        return done(GRADE_NONE);
    if (flags & TRANSFER_ASYNC)
        return async_copy(&operands[0], &operands[1]);
    return plain_copy(&operands[0], &operands[1], flags & TRANSFER_PEER);
}

enum grade transfer_operand_released(const struct transfer_record *transfer, const struct operand_item *operand) {
    if (operand->flags & OPERAND_READ_IN_CALL)
        return GRADE_GUARANTEED;
    if (operand->memory != MEMORY_PAGEABLE || operand->mode != ACCESS_READ || transfer->call.flags & TRANSFER_BATCH)
        return GRADE_NONE;
    return transfer->call.flags & TRANSFER_ASYNC ? GRADE_PRACTICAL : GRADE_GUARANTEED;
}
