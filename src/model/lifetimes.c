#include "model/lifetimes.h"

#include <utlist.h>

#include "model/work.h"
#include "trace/schema.h"

static const struct clock nothing;

void lifetimes_end(struct process *process, struct allocation *allocation, struct operation *death,
                   const struct clock *clock) {
    history_end(&process->history, allocation, death, clock);
    memory_bury(&process->memory, allocation, death);
    work_report_conflicts(process);
}

static void end_range(struct process *process, uint64_t address, uint64_t size, struct operation *death,
                      const struct clock *clock) {
    interval_list victims = {0};
    intervals_overlapping(process->memory.live, address, address + size, &victims);
    ARRAY_EACH (victim, victims)
        lifetimes_end(process, (struct allocation *)*victim, death, clock);
    ARRAY_FREE(victims);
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
    death->gaps = gaps_followed(process, &nothing);
    lifetimes_end(process, allocation, death, clock);
    operation_release(death);
}

static struct allocation *add(struct process *process, unsigned kind, uint64_t address, uint64_t size,
                              const struct call *call) {
    if (kind == MEMORY_ARRAY || kind >= MEMORY_TEXTURE)
        end_by_host(process, memory_by_handle(&process->memory, kind, address), call, NULL);
    else
        clear_range(process, address, size, call);
    return memory_add(&process->memory, kind, address, size, call);
}

static void add_alias(struct process *process, const struct memory_record *record) {
    const struct allocation *host = memory_at(&process->memory, record->backing);
    if (!host || !allocation_is_host_visible(host) || memory_at(&process->memory, record->address))
        return;
    uint64_t start = host->range.start;
    add(process, MEMORY_ALIAS, record->address - (record->backing - start), host->size, &record->call)->backing = start;
}

// Virtual memory is mapped in large pieces, so the walk is short.
static void note_second_mapping(struct process *process, uint64_t backing) {
    enum { LOOK_BACK = 64 };
    const struct allocation *first = process->memory.living, *other = first ? first->prev : NULL;
    for (int i = 0; other && i < LOOK_BACK; i++, other = other == first ? NULL : other->prev) {
        if (other->kind == MEMORY_VIRTUAL && other->backing == backing) {
            process_blind_spot(process, "virtual memory mapped at two addresses, taken as two memories");
            return;
        }
    }
}

static void take_alloc(struct process *process, const struct memory_record *record) {
    if (record->memory == MEMORY_VIRTUAL)
        note_second_mapping(process, record->backing);
    if (record->memory == MEMORY_ALIAS)
        add_alias(process, record);
    else if (record->memory < MEMORY_KIND_LIMIT)
        add(process, record->memory, record->address, record->size, &record->call)->backing = record->backing;
}

// A free that began before the allocation was made is of the address's previous owner, on another thread.
static struct allocation *freed_by(struct process *process, const struct memory_record *record) {
    struct allocation *allocation = record->memory == MEMORY_ARRAY
                                        ? memory_by_handle(&process->memory, MEMORY_ARRAY, record->address)
                                        : memory_at(&process->memory, record->address);
    return allocation && record->call.began >= allocation->call.ended ? allocation : NULL;
}

static void take_free(struct process *process, const struct memory_record *record) {
    if (record->size) {
        struct operation *death = operation_create(OPERATION_FREE, &record->call);
        end_range(process, record->address, record->size, death, &nothing);
        operation_release(death);
    } else {
        end_by_host(process, freed_by(process, record), &record->call, &nothing);
    }
}

static void take_variable(struct process *process, const struct variable_record *record) {
    uint32_t device = order_context(&process->order, record->context)->device;
    struct allocation *variable =
        memory_variable(&process->memory, record->image, device, record_string(&record->head));
    if (memory_at(&process->memory, record->address) == variable)
        return;
    allocation_keep(variable);
    clear_range(process, record->address, record->size, &(struct call){0});
    if (!variable->death) {
        variable->context = record->context;
        variable->kind = record->memory == MEMORY_MANAGED ? MEMORY_MANAGED : MEMORY_VARIABLE;
        memory_place_variable(&process->memory, variable, record->address, record->size);
    }
    allocation_release(variable);
}

// Pool, graph and virtual memory outlive their context.
static void take_context_end(struct process *process, const struct handle_record *record) {
    struct allocation *allocation, *next;
    DL_FOREACH_SAFE (process->memory.living, allocation, next)
        if (allocation->context == record->handle && allocation->kind != MEMORY_VIRTUAL &&
            !allocation_is_stream_ordered(allocation))
            end_by_host(process, allocation, &record->call, NULL);
}

static unsigned texture_kind(const struct call *call) {
    return call->flags & TEXTURE_SURFACE ? MEMORY_SURFACE : MEMORY_TEXTURE;
}

static void take_texture(struct process *process, const struct texture_record *record) {
    struct allocation *texture = add(process, texture_kind(&record->call), record->handle, 0, &record->call);
    texture->backing = record->address;
    texture->backed_by_array = record->call.flags & TEXTURE_OF_ARRAY;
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
        end_by_host(process, memory_by_handle(&process->memory, texture_kind(&ended->call), ended->handle),
                    &ended->call, &nothing);
        break;
    default:
        break;
    }
}

static bool may_be_pending(const struct process *process, const struct operation *operation,
                           const struct clock *clock) {
    return operation->mark.own.tick && mark_known(&process->order.lanes, operation->mark) < GRADE_PRACTICAL &&
           !mark_covered(clock, operation->mark);
}

// A graph's memory has one address, so its next life must follow the end of the last.
static void check_last_life(struct process *process, uint64_t address, const struct operation *birth,
                            const struct clock *clock) {
    const struct allocation *last = memory_dead_at(&process->memory, address);
    if (!last || !last->birth || last->birth->run.exec != birth->run.exec ||
        !may_be_pending(process, last->death, clock) || last->death->run.exec == birth->run.exec)
        return;
    struct graph_hazard hazard = {HAZARD_FREE_PENDING,
                                  {.call = last->death->call, .stream = last->death->stream},
                                  {.call = birth->run.call, .stream = birth->stream},
                                  .allocation = last};
    process->observer->graph_hazard(process->observer, &hazard);
}

// With no use to show it, a free can still overtake its allocation.
static void free_in_stream(struct process *process, struct allocation *allocation, struct operation *death,
                           const struct clock *clock) {
    lifetimes_end(process, allocation_keep(allocation), death, clock);
    if (allocation->birth && !allocation->used_early && !process->history.conflicts.count &&
        may_be_pending(process, allocation->birth, clock))
        process->observer->conflict(process->observer, &(struct conflict){CONFLICT_BEFORE_ALLOC,
                                                                          {.operation = allocation->birth},
                                                                          {.operation = death},
                                                                          allocation,
                                                                          .certainty = CERTAINTY_EXACT});
    allocation_release(allocation);
}

void lifetimes_run(struct process *process, const struct memory_record *record, struct operation *operation,
                   const struct clock *clock) {
    if (operation->kind == OPERATION_ALLOC) {
        unsigned kind = operation->run.number ? MEMORY_GRAPH : MEMORY_POOL;
        const struct allocation *reserved = kind == MEMORY_GRAPH ? memory_at(&process->memory, record->address) : NULL;
        bool used_early = reserved && reserved->used_early;
        if (kind == MEMORY_GRAPH)
            check_last_life(process, record->address, operation, clock);
        struct allocation *born = add(process, kind, record->address, record->size, &record->call);
        born->birth = operation_keep(operation);
        born->used_early = used_early;
        return;
    }
    // A node was made long before it runs, so its call's time says nothing.
    struct allocation *allocation =
        operation->run.number ? memory_at(&process->memory, record->address) : freed_by(process, record);
    if (allocation)
        free_in_stream(process, allocation, operation, clock);
}

void lifetimes_check_uses(struct process *process, struct operation *operation, const struct clock *clock) {
    size_t kept = 0;
    const struct allocation *reported = NULL;
    ARRAY_EACH (access, process->accesses) {
        struct allocation *allocation = access->allocation;
        struct operation *bound = allocation->death ? allocation->death : allocation->birth;
        enum grade known = bound && !allocation->death ? mark_known(&process->order.lanes, bound->mark) : GRADE_NONE;
        bool outside = allocation->death ? bound->call.name
                                         : bound && known < GRADE_PRACTICAL && !mark_covered(clock, bound->mark);
        if (outside && allocation != reported) {
            struct conflict conflict = {allocation->death ? CONFLICT_AFTER_FREE : CONFLICT_BEFORE_ALLOC,
                                        {.operation = bound},
                                        {operation, *access},
                                        allocation,
                                        access->region.start,
                                        access->certainty,
                                        .known = known};
            process->observer->conflict(process->observer, &conflict);
            reported = allocation;
            allocation->used_early = true;
        }
        if (!allocation->death)
            process->accesses.items[kept++] = *access;
    }
    process->accesses.count = kept;
}
