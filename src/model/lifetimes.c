#include "model/lifetimes.h"

#include "trace/schema.h"

static const struct clock nothing;

static void forget_accesses(struct process *process, const struct allocation *allocation) {
    history_end(process->model->history, allocation);
    flags_forget(&process->model->flags, allocation->backing, (struct byte_range){0, UINT64_MAX});
}

bool lifetimes_end(struct process *process, struct allocation *allocation, struct operation *death,
                   const struct clock *clock) {
    if (allocation->backing->is_joined)
        sharing_end_allocation(process, allocation, death, clock);
    if (clock && process->deferred.launches)
        deferred_meet_use(process, allocation, clock, GRADE_PRACTICAL);
    if (clock)
        history_check_free(process->model->history, allocation, death, clock, &process->conflicts);
    bool conflicts = process->conflicts.count;
    process_report_conflicts(process, clock);
    forget_accesses(process, allocation);
    tables_forget(process, allocation->mapping.range);
    space_bury(process->space, allocation, death);
    return conflicts;
}

void lifetimes_forget_all(struct process *process) {
    for (struct allocation *allocation = space_living(process->space); allocation; allocation = allocation->next)
        forget_accesses(process, allocation);
}

static bool is_alias(const struct mapping *mapping) {
    return mapping != &mapping->allocation->mapping;
}

static void end_range(struct process *process, uint64_t address, uint64_t size, struct operation *death,
                      const struct clock *clock) {
    for (const struct mapping *victim; (victim = space_first_mapping(process->space, address, address + size));) {
        if (is_alias(victim))
            space_remove_alias(process->space, victim);
        else
            lifetimes_end(process, victim->allocation, death, clock);
    }
}

// What still lives there was freed by a call that has not returned yet, or in a way that we do not see.
static void clear_range(struct process *process, uint64_t address, uint64_t size, const struct call *call) {
    struct operation *death = operation_create(OPERATION_FREE, &(struct call){.began = call->began});
    end_range(process, address, size, death, NULL);
    operation_release(death);
}

static void end_by_host(struct process *process, struct allocation *allocation, const struct call *call,
                        const struct clock *clock) {
    if (!allocation)
        return;
    struct operation *death = operation_create(OPERATION_FREE, call);
    followers_add(&process->waits.followers, death, open_waits_followed(process, &nothing));
    lifetimes_end(process, allocation, death, clock);
    operation_release(death);
}

struct allocation *lifetimes_add(struct process *process, unsigned kind, uint64_t address, uint64_t size,
                                 uint64_t backing_handle, const struct call *call) {
    if (kind == MEMORY_ARRAY || kind >= MEMORY_TEXTURE)
        end_by_host(process, space_by_handle(process->space, kind, address), call, NULL);
    else
        clear_range(process, address, size, call);
    struct allocation *added = space_add(process->space, kind, address, size, backing_handle, call);
    if (added->backing->references > 1) // tables go by address
        tables_forget_all(process);
    return added;
}

// The record names one byte, at both of its addresses.
static void add_alias(struct process *process, const struct memory_record *record) {
    struct allocation *host = space_at(process->space, record->backing);
    if (!host || !allocation_is_host_visible(host) || space_at(process->space, record->address))
        return;
    uint64_t address = record->address - (record->backing - allocation_address(host));
    allocation_keep(host);
    clear_range(process, address, host->size, &record->call);
    if (!host->death)
        space_add_alias(process->space, host, address);
    allocation_release(host);
}

static void take_alloc(struct process *process, const struct memory_record *record) {
    if (record->memory == MEMORY_ALIAS)
        add_alias(process, record);
    else if (record->memory < MEMORY_BLOCK)
        lifetimes_add(process, record->memory, record->address, record->size, record->backing, &record->call);
}

// Not through an alias.
static struct allocation *allocation_at(const struct process *process, uint64_t address) {
    const struct mapping *mapping = space_first_mapping(process->space, address, address + 1);
    return mapping && !is_alias(mapping) ? mapping->allocation : NULL;
}

// A free that began before the allocation was made is of the address's previous owner, on another thread.
static struct allocation *freed_by(struct process *process, const struct memory_record *record) {
    struct allocation *allocation = record->memory == MEMORY_ARRAY
                                        ? space_by_handle(process->space, MEMORY_ARRAY, record->address)
                                        : allocation_at(process, record->address);
    return allocation && record->call.began >= allocation->call.ended ? allocation : NULL;
}

static void take_free(struct process *process, const struct memory_record *record) {
    if (record->memory == MEMORY_BLOCK)
        return;
    if (!record->size) {
        end_by_host(process, freed_by(process, record), &record->call, &nothing);
        return;
    }
    struct operation *death = operation_create(OPERATION_FREE, &record->call);
    end_range(process, record->address, record->size, death, &nothing);
    operation_release(death);
}

static void take_variable(struct process *process, const struct variable_record *record) {
    uint32_t module_copy =
        record->memory == MEMORY_MANAGED ? EVERY_MODULE_COPY : order_module_copy(process->order, record->context);
    struct allocation *variable =
        space_variable(process->space, record->image, module_copy, record_string(&record->head));
    if (space_at(process->space, record->address) == variable)
        return;
    allocation_keep(variable);
    clear_range(process, record->address, record->size, &(struct call){0});
    if (!variable->death) {
        variable->context = record->context;
        variable->kind = record->memory == MEMORY_MANAGED ? MEMORY_MANAGED : MEMORY_VARIABLE;
        space_place_variable(process->space, variable, record->address, record->size);
    }
    allocation_release(variable);
}

// Pool, graph and virtual memory outlive their context.
static void take_context_end(struct process *process, const struct handle_record *record) {
    for (struct allocation *allocation = space_living(process->space), *next; allocation; allocation = next) {
        next = allocation->next;
        if (allocation->context == record->handle && allocation->kind != MEMORY_VIRTUAL &&
            allocation->kind != MEMORY_UNSEEN && !allocation_is_stream_ordered(allocation))
            end_by_host(process, allocation, &record->call, NULL);
    }
}

static unsigned texture_kind(const struct call *call) {
    return call->flags & TEXTURE_SURFACE ? MEMORY_SURFACE : MEMORY_TEXTURE;
}

static void take_texture(struct process *process, const struct texture_record *record) {
    struct allocation *texture =
        lifetimes_add(process, texture_kind(&record->call), record->handle, 0, 0, &record->call);
    if (record->head.size >= sizeof *record + sizeof texture->viewed)
        memcpy(&texture->viewed, RECORD_ITEMS(record), sizeof texture->viewed);
    texture->viewed.start = record->address;
    region_normalise(&texture->viewed);
    texture->views_array = record->call.flags & TEXTURE_OF_ARRAY;
}

void lifetimes_take(struct process *process, const struct record *record) {
    const struct handle_record *ended = (const struct handle_record *)record;
    switch (record->type) {
    case RECORD_ALLOC:
        take_alloc(process, (const struct memory_record *)record);
        break;
    case RECORD_FREE:
        take_free(process, (const struct memory_record *)record);
        break;
    case RECORD_VARIABLE:
        take_variable(process, (const struct variable_record *)record);
        break;
    case RECORD_CONTEXT_END:
        take_context_end(process, ended);
        break;
    case RECORD_TEXTURE:
        take_texture(process, (const struct texture_record *)record);
        break;
    case RECORD_TEXTURE_END:
        end_by_host(process, space_by_handle(process->space, texture_kind(&ended->call), ended->handle), &ended->call,
                    &nothing);
        break;
    default:
        break;
    }
}

static bool may_be_pending(const struct process *process, const struct operation *operation,
                           const struct clock *clock) {
    return operation->timestamp.own.tick && process_is_beside(process, &operation->timestamp, clock, GRADE_PRACTICAL);
}

// A graph's memory has one address, so its next life must follow the end of the last.
static void check_last_life(struct process *process, uint64_t address, const struct operation *birth,
                            const struct clock *clock) {
    const struct allocation *last = space_dead_at(process->space, address);
    if (!last || !last->birth || last->birth->run->exec != birth->run->exec ||
        !may_be_pending(process, last->death, clock) || last->death->run->exec == birth->run->exec)
        return;
    process_report_hazard(process, (struct graph_hazard){HAZARD_FREE_PENDING,
                                                         {last->death->call, last->death->stream},
                                                         {birth->run->call, birth->stream},
                                                         .allocation = last});
}

// With no use to show it, a free can still overtake its allocation.
static void free_in_stream(struct process *process, struct allocation *allocation, struct operation *death,
                           const struct clock *clock) {
    if (!lifetimes_end(process, allocation_keep(allocation), death, clock) && allocation->birth &&
        !allocation->used_early && may_be_pending(process, allocation->birth, clock))
        process_report_conflict(process,
                                &(struct conflict){.kind = CONFLICT_BEFORE_ALLOC,
                                                   .earlier.operation = allocation->birth,
                                                   .later.operation = death,
                                                   .allocation = allocation,
                                                   .certainty = CERTAINTY_EXACT},
                                clock);
    allocation_release(allocation);
}

void lifetimes_run(struct process *process, const struct memory_record *record, struct operation *operation,
                   const struct clock *clock) {
    if (operation->kind == OPERATION_ALLOC) {
        unsigned kind = operation->run->number ? MEMORY_GRAPH : MEMORY_POOL;
        const struct allocation *reserved = kind == MEMORY_GRAPH ? space_at(process->space, record->address) : NULL;
        bool used_early = reserved && reserved->used_early;
        if (kind == MEMORY_GRAPH)
            check_last_life(process, record->address, operation, clock);
        struct allocation *born = lifetimes_add(process, kind, record->address, record->size, 0, &record->call);
        born->birth = operation_keep(operation);
        born->used_early = used_early;
        return;
    }
    // A node was made long before it runs, so its call's time says nothing.
    struct allocation *allocation =
        operation->run->number ? allocation_at(process, record->address) : freed_by(process, record);
    if (allocation)
        free_in_stream(process, allocation, operation, clock);
}

bool lifetimes_is_outside(const struct process *process, const struct allocation *allocation,
                          const struct clock *clock) {
    if (allocation->death)
        return allocation->death->call.name;
    return allocation->birth && may_be_pending(process, allocation->birth, clock);
}

void lifetimes_check_uses(struct process *process, struct operation *operation, const struct clock *clock) {
    const struct allocation *reported = NULL;
    for (size_t i = 0; i < process->accesses.count;) {
        const struct access *access = &process->accesses.items[i];
        struct allocation *allocation = access->allocation;
        if (allocation != reported && lifetimes_is_outside(process, allocation, clock)) {
            struct conflict conflict = {
                .kind = allocation->death ? CONFLICT_AFTER_FREE : CONFLICT_BEFORE_ALLOC,
                .earlier.operation = allocation->death ? allocation->death : allocation->birth,
                .later = {operation, *access},
                .allocation = allocation,
                .shared = access->region.start,
                .certainty = access->certainty,
                .known = allocation->death ? GRADE_NONE : process_known(process, &allocation->birth->timestamp)};
            process_report_conflict(process, &conflict, clock);
            reported = allocation;
            allocation->used_early = true;
        }
        if (allocation->death)
            ARRAY_REMOVE(process->accesses, i);
        else
            i++;
    }
}
