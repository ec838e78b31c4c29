#include "memory/block_value.h"
#include "model/graphs.h"

enum { UNOWNED_WRITES_MAX = 1 << 16 };

// NOLINTBEGIN(bugprone-macro-parentheses): `block` is a declarator
#define BLOCK_EACH(block, space, whole)                                                                   \
    for (struct byte_range block##_left = (whole); block##_left.end; block##_left.end = 0)                \
        for (struct allocation * block;                                                                   \
             block##_left.start < block##_left.end && (block = space_block_under((space), block##_left)); \
             block##_left.start = block->mapping.range.end)
// NOLINTEND(bugprone-macro-parentheses)

// Which segments are a graph's private pool shows only in that a capture was given blocks of them.
static void take_alloc(struct process *process, const struct memory_record *record) {
    if (record->call.flags & BLOCK_RESIZED) {
        space_resize_block(process->space, record->address, record->size);
        return;
    }
    struct allocation *block = space_add_block(process->space, record->address, record->size, &record->call);
    if (!block || !process->pools.open_captures)
        return;
    block->belongs_to_graphs = true;
    struct byte_range left = block->mapping.range;
    for (const struct mapping *segment; record->call.flags & BLOCK_OF_POOL_FOR_GRAPHS && left.start < left.end &&
                                        (segment = space_first_mapping(process->space, left.start, left.end));
         left.start = segment->range.end)
        segment->allocation->belongs_to_graphs = true;
}

// A pool takes a block back while work may still use it, and that is no fault.
static void take_free(struct process *process, const struct memory_record *record) {
    struct allocation *block = space_block_at(process->space, record->address);
    if (!block || allocation_address(block) != record->address)
        return;
    struct operation *death = operation_create(OPERATION_FREE, &record->call);
    block->freed_in_capture = process->pools.open_captures;
    if (process->tables.count)
        tables_forget(process, block->mapping.range);
    space_end_block(process->space, block, death);
    operation_release(death);
}

void pools_take(struct process *process, const struct record *record) {
    const struct memory_record *memory = (const struct memory_record *)record;
    if (record->type == RECORD_CAPTURE_BEGIN)
        process->pools.open_captures++;
    else if (record->type == RECORD_CAPTURE_END && process->pools.open_captures)
        process->pools.open_captures--;
    else if (record->type == RECORD_ALLOC && memory->memory == MEMORY_BLOCK)
        take_alloc(process, memory);
    else if (record->type == RECORD_FREE && memory->memory == MEMORY_BLOCK)
        take_free(process, memory);
}

void pools_free(struct pools *pools) {
    RANGE_EACH (write, &pools->unowned_writes, 0, UINT64_MAX) {
        range_map_remove(&pools->unowned_writes, write);
        free(write);
    }
    range_map_free(&pools->unowned_writes);
}

static bool is_younger(const struct allocation *block, const struct call *call) {
    return block->call.began > call->ended;
}

// An arena that is reset and filled in the same way gives each buffer its old place on purpose.
static bool is_taken_again(const struct allocation *freed, const struct allocation *block) {
    return !(block->call.flags & BLOCK_OF_POOL_FOR_GRAPHS) && block->call.stack == freed->call.stack &&
           allocation_address(block) == allocation_address(freed) && block->size == freed->size;
}

// A framework may keep a graph's inputs by address alone, as torch.compile does. It shows that by letting go of them
// during the capture, or by filling them while they have no owner.
bool pools_is_stale(const struct process *process, const struct access *use) {
    const struct allocation *freed = use->block;
    if (!freed || !freed->death || !freed->death->call.name || freed->belongs_to_graphs ||
        use->allocation->belongs_to_graphs)
        return false;
    struct byte_range range = freed->mapping.range;
    BLOCK_EACH (block, process->space, range)
        if (is_younger(block, &freed->call))
            return !is_taken_again(freed, block);
    return !freed->freed_in_capture && !range_map_first(&process->pools.unowned_writes, range.start, range.end);
}

// A graph makes its own results afresh, after its temporaries have had their memory.
static bool has_value_to_lose(const struct allocation *block, const struct operation *node, uint64_t exec) {
    return block->value && !block->value->overwrite.operation && block->value->first_exec != exec &&
           is_younger(block, &node->call);
}

bool pools_may_overwrite(const struct process *process, const struct node_uses *node, uint64_t exec) {
    ARRAY_EACH (use, node->uses) {
        if (!use->access.block || !use->access.block->death)
            continue;
        BLOCK_EACH (block, process->space, use->access.block->mapping.range)
            if (has_value_to_lose(block, use->operation, exec))
                return true;
    }
    return false;
}

// A node cannot mean a block that is younger than itself.
static bool is_meant(const struct allocation *block, const struct operation *operation, const struct access *access) {
    return !operation->run->number || access->loaded || !is_younger(block, &operation->call);
}

static struct block_value *overwritten_value(const struct access *access) {
    struct block_value *value = access->block ? access->block->value : NULL;
    return value && value->overwrite.operation ? value : NULL;
}

bool pools_may_meet_overwrite(const struct process *process) {
    ARRAY_EACH (guess, process->accesses)
        if (overwritten_value(guess))
            return true;
    return false;
}

static bool is_written(const access_list *accesses, const struct allocation *block) {
    ARRAY_EACH (access, *accesses)
        if (access->block == block && access->mode != ACCESS_READ)
            return true;
    return false;
}

static void forget_overwrite(struct block_value *value) {
    operation_release(value->overwrite.operation);
    value->overwrite.operation = NULL;
}

// Work that also writes the block may only read back what it wrote, and is taken to if a graph first filled the block.
// A read that does not follow the overwrite is a race, and is reported as one.
static void check_read(struct process *process, struct operation *operation, const struct access *access,
                       const struct clock *clock) {
    struct block_value *value = overwritten_value(access);
    uint64_t shared;
    if (!value || access->mode == ACCESS_WRITE || !is_meant(access->block, operation, access) ||
        access->allocation != value->overwrite.access.allocation ||
        process->blind_launch.own.tick > value->overwrite.operation->timestamp.own.tick ||
        region_overlap(&access->region, &value->overwrite.access.region, &shared) != OVERLAP_CERTAIN ||
        process_is_beside(process, &value->overwrite.operation->timestamp, clock, GRADE_PRACTICAL))
        return;
    bool is_sure = access->certainty == CERTAINTY_EXACT;
    if (is_written(&process->accesses, access->block) && (value->first_exec || !is_sure))
        return;
    struct conflict conflict = {CONFLICT_OVERWRITTEN, value->overwrite, {operation, *access},
                                access->block,        shared,           .certainty = access->certainty};
    process_report_conflict(process, &conflict, clock);
    if (is_sure)
        forget_overwrite(value);
}

static void note_own_write(struct allocation *block, struct operation *operation, struct byte_range range) {
    RANGE_EACH (inner, &block->blocks, range.start, range.end)
        note_own_write((struct allocation *)inner, operation, range);
    if (!block->value)
        block->value = alloc_copy(&(struct block_value){.first_exec = operation->run->exec}, sizeof *block->value);
    forget_overwrite(block->value);
    operation_keep(operation);
    operation_release(block->value->writer);
    block->value->writer = operation;
}

// The CPU's writes are not seen, so it may mend a block that it can reach.
static void note_overwrite(struct allocation *block, struct operation *operation, const struct access *access) {
    struct region whole =
        region_of_range(allocation_position_of(access->allocation, allocation_address(block)), block->size);
    if (access->certainty != CERTAINTY_EXACT || allocation_is_host_visible(access->allocation) ||
        !has_value_to_lose(block, operation, operation->run->exec) ||
        region_overlap(&whole, &access->region, NULL) != OVERLAP_CERTAIN)
        return;
    block->value->overwrite = (struct operation_access){operation_keep(operation), *access};
    block->value->overwrite.access.block = NULL;
}

static void note_unowned_write(struct pools *pools, struct byte_range range) {
    if (pools->unowned_write_count == UNOWNED_WRITES_MAX ||
        range_map_first(&pools->unowned_writes, range.start, range.end))
        return;
    range_map_insert(&pools->unowned_writes, alloc_copy(&range, sizeof range));
    pools->unowned_write_count++;
}

static void note_write(struct process *process, struct operation *operation, const struct access *access) {
    struct byte_range segment = access->allocation->mapping.range;
    struct byte_range range = {allocation_address_of(access->allocation, access->region.start),
                               allocation_address_of(access->allocation, region_end(&access->region))};
    bool has_owner = false;
    if (range.start >= segment.end || range.end <= segment.start || range.end <= range.start)
        return;
    BLOCK_EACH (block, process->space, range) {
        if (is_meant(block, operation, access))
            note_own_write(block, operation, range);
        else if (block->mapping.range.start < segment.end && block->mapping.range.end > segment.start)
            note_overwrite(block, operation, access);
        has_owner = true;
    }
    if (!has_owner && access->allocation->has_blocks && !operation->run->number)
        note_unowned_write(&process->pools, range);
}

void pools_note_work(struct process *process, struct operation *operation, const struct clock *clock) {
    ARRAY_EACH (access, process->accesses)
        check_read(process, operation, access, clock);
    ARRAY_EACH (access, process->accesses)
        if (access->mode != ACCESS_READ)
            note_write(process, operation, access);
}
