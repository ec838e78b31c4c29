#include "model/lifetimes.h"

enum { EXPORTS_MAX = 1 << 16 };

// It keeps one of the three.
struct export {
    uint64_t key;
    struct process *owner;
    struct event *event;
    struct allocation *allocation;
    struct backing *backing;
    UT_hash_handle hh;
};

struct import {
    struct process *process;
    struct allocation *allocation;
};

static const struct clock nothing;

static void drop_export(struct shared_things *shared, struct export *export) {
    HASH_DEL(shared->exports, export);
    if (export->event)
        order_release_event(export->event);
    if (export->backing)
        backing_release(export->backing);
    allocation_release(export->allocation);
    free(export);
}

static void add_export(struct process *process, struct export export) {
    struct shared_things *shared = &process->model->shared;
    struct export *former = TABLE_FIND(shared->exports, export.key), *added = alloc_copy(&export, sizeof export);
    if (former || HASH_COUNT(shared->exports) == EXPORTS_MAX)
        drop_export(shared, former ? former : shared->exports);
    added->owner = process;
    TABLE_ADD(shared->exports, key, added);
}

// A live run can read a process's stacks only until it ends, and its peers may cite this one later.
static void remember_stack(struct process *process, const struct call *call) {
    process_stack(process, call->stack, NULL);
}

// A launch that was set aside cannot be met from another process, and that may now rewrite any table.
static void open_to_others(struct process *process, struct backing *backing) {
    if (backing->is_exported)
        return;
    backing->is_exported = true;
    if (process->deferred.launches)
        deferred_meet_foreign_wait(process, &nothing);
    tables_forget_all(process);
}

static void export_memory(struct process *process, const struct sharing_record *record) {
    struct allocation *allocation = space_at(process->space, record->handle);
    if (!allocation || (record->act == SHARING_EXPORT_POINTER && allocation_address(allocation) != record->handle))
        return;
    open_to_others(process, allocation->backing);
    remember_stack(process, &allocation->call);
    add_export(process, (struct export){record->key, .allocation = allocation_keep(allocation)});
}

static void export_handle(struct process *process, const struct sharing_record *record) {
    struct backing *backing = space_pin_handle(process->space, record->handle, NULL);
    open_to_others(process, backing);
    add_export(process, (struct export){record->key, .backing = backing_keep(backing)});
}

static void join(struct process *process, const struct export *export) {
    process->sharing.is_joined = export->owner->sharing.is_joined = true;
}

static bool import_event(struct process *process, const struct sharing_record *record, const struct export *export) {
    if (!export || !export->event)
        return true; // each wait for it is counted
    join(process, export);
    order_share_event(process->order, record->handle, export->event);
    open_waits_note_sharing(export->owner, export->event);
    return true;
}

// The driver's range may be that of a whole block of small allocations.
static bool import_memory(struct process *process, const struct sharing_record *record, const struct export *export) {
    struct allocation *exported = export ? export->allocation : NULL;
    if (!exported || exported->death) {
        lifetimes_add(process, MEMORY_IMPORTED, record->start, record->size, 0, &record->call);
        return false;
    }
    allocation_keep(exported);
    struct allocation *import =
        lifetimes_add(process, MEMORY_IMPORTED, record->handle, exported->size, 0, &record->call);
    join(process, export);
    allocation_join(import, exported);
    allocation_release(exported);
    ARRAY_PUSH(process->model->shared.imports, (struct import){process, import});
    return true;
}

static bool import_handle(struct process *process, const struct sharing_record *record, const struct export *export) {
    struct backing *given = export ? export->backing : NULL;
    struct backing *backing = space_pin_handle(process->space, record->handle, given);
    backing->is_exported = true;
    if (backing != given)
        return false;
    join(process, export);
    return backing->is_joined = true;
}

// Ending one may end others, where it was exported again.
static void end_imports(struct process *process, const struct allocation *only, struct operation *death,
                        const struct clock *clock) {
    struct shared_things *shared = &process->model->shared;
    remember_stack(process, &death->call);
    for (size_t i = 0; i < shared->imports.count; i++) {
        struct import import = shared->imports.items[i];
        const struct allocation *exported = import.allocation->exported;
        if (only ? exported != only : call_process(&exported->call) != process->number || import.process == process)
            continue;
        lifetimes_end(import.process, import.allocation, death, clock);
        i = SIZE_MAX;
    }
}

void sharing_end_allocation(struct process *process, const struct allocation *allocation, struct operation *death,
                            const struct clock *clock) {
    struct shared_things *shared = &process->model->shared;
    for (size_t i = shared->imports.count; allocation->exported && i-- > 0;)
        if (shared->imports.items[i].allocation == allocation)
            ARRAY_SWAP_OUT(shared->imports, i);
    // The end of a context waits for its own work, and for no other's.
    end_imports(process, allocation, death, !clock && !allocation->exported && death->call.name ? &nothing : clock);
}

static void take_exit(struct process *process, const struct call *call) {
    struct operation *death = operation_create(OPERATION_FREE, call);
    end_imports(process, NULL, death, &nothing);
    operation_release(death);
}

// How NCCL, MPI and their kin order the buffers that they share is their business.
static bool is_librarys_own(struct process *process, const struct call *call) {
    const struct stack *stack = process_stack(process, call->stack, NULL);
    return stack->closed_caller || host_stack_is_in_mpi(stack);
}

static bool take_import(struct process *process, const struct sharing_record *record, const struct export *export) {
    return record->act == SHARING_IMPORT_EVENT    ? import_event(process, record, export)
           : record->act == SHARING_IMPORT_MEMORY ? import_memory(process, record, export)
                                                  : import_handle(process, record, export);
}

void sharing_take(struct process *process, const struct sharing_record *record) {
    bool ours = !is_librarys_own(process, &record->call), joins = ours && process->number != LAST_PROCESS_NUMBER;
    const struct export *export = joins && record->key ? TABLE_FIND(process->model->shared.exports, record->key) : NULL;
    switch (record->act) {
    case SHARING_EXPORT_EVENT:
        if (joins)
            add_export(process,
                       (struct export){record->key, .event = order_keep_event(process->order, record->handle)});
        break;
    case SHARING_EXPORT_MEMORY:
    case SHARING_EXPORT_POINTER:
        if (joins)
            export_memory(process, record);
        break;
    case SHARING_EXPORT_HANDLE:
        if (joins && record->handle)
            export_handle(process, record);
        break;
    case SHARING_IMPORT_EVENT:
    case SHARING_IMPORT_MEMORY:
    case SHARING_IMPORT_HANDLE:
        if (record->handle && !take_import(process, record, export) && ours)
            process_blind_spot(process, BLIND_SPOT_UNTRACED_PEER);
        break;
    case SHARING_RELEASE_HANDLE:
        space_unpin_handle(process->space, record->handle);
        break;
    case SHARING_EXIT:
        take_exit(process, &record->call);
        break;
    default:
        break;
    }
}

void sharing_note_exchange(struct process *process, const struct operation *kernel) {
    order_join(process->model->order, &process->sharing.exchanges, &(struct clock){.tip = kernel->timestamp.own});
}

void sharing_retire_exchanges(struct process *process) {
    struct order *order = process->model->order;
    if (order_known_of_all(order, &process->sharing.exchanges) < GRADE_PRACTICAL)
        return;
    clock_release(&process->sharing.exchanges);
    process->sharing.exchanges_over = order_tick(order);
}

static bool exchanged_since(const struct process *process, const struct operation *operation) {
    return clock_size(&process->sharing.exchanges) || process->sharing.exchanges_over > operation->timestamp.own.tick;
}

// An operation knows only the open waits of its own process, though a shared event may lead to a peer's.
bool sharing_may_order(const struct process *process, const struct conflict *conflict, const struct clock *clock) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    PEER_EACH (peer, process)
        if (clock && open_waits_on_memory_precede(peer, clock))
            return true;
    return !operation_same_process(earlier, later) && earlier->timestamp.own.tick &&
           (exchanged_since(members_process(process, call_process(&earlier->call)), earlier) ||
            exchanged_since(members_process(process, call_process(&later->call)), earlier));
}

// Where it was killed, the time is not known well enough to hold its importers to.
void sharing_end_process(struct process *process) {
    struct shared_things *shared = &process->model->shared;
    PEER_EACH (peer, process)
        peer->observer->peer_changed(peer->observer, process->number, true);
    HASH_EACH (export, shared->exports) {
        if (export->owner != process)
            continue;
        const struct backing *backing = export->allocation ? export->allocation->backing : export->backing;
        if (backing && !backing->is_joined)
            process_blind_spot(process, BLIND_SPOT_UNTRACED_PEER);
        drop_export(shared, export);
    }
    for (size_t i = shared->imports.count; i-- > 0;)
        if (shared->imports.items[i].process == process)
            ARRAY_SWAP_OUT(shared->imports, i);
    clock_release(&process->sharing.exchanges);
}
