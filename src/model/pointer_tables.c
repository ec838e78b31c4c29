#include "model/process.h"

enum { KNOWN_POINTERS_MAX = 1 << 18 };

struct known_pointer {
    struct byte_range range;
    uint64_t value;
    uint64_t launch_began; // 0 if it was uploaded
    bool in_variable;
};

struct launch_table {
    struct byte_range range;
    uint64_t launch_began;
};

static void drop(struct process *process, struct known_pointer *word) {
    range_map_remove(&process->tables.words, &word->range);
    process->tables.count--;
    process->tables.in_variables -= word->in_variable;
    recent_launches_forget(&process->recent_launches);
    free(word);
}

void tables_forget(struct process *process, struct byte_range addresses) {
    RANGE_EACH (word, &process->tables.words, addresses.start, addresses.end)
        drop(process, (struct known_pointer *)word);
}

static bool may_be_running(const struct process *process, const struct timestamp *timestamp) {
    return timestamp->own.tick && process_known(process, timestamp) < GRADE_PRACTICAL;
}

// The probe read the host's memory during the call, and the GPU reads it later.
static bool may_change_unseen(const struct process *process) {
    ARRAY_EACH (function, process->host.functions)
        if (may_be_running(process, &function->timestamp))
            return true;
    return may_be_running(process, &process->blind_launch);
}

// Work behind such a wait may run after a copy that is queued later.
static bool waits_on_memory(const struct process *process) {
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live)
        if (!open_wait_is_on_event(wait))
            return true;
    return false;
}

static bool may_yet_be_written(const struct process *process, const operation_access_refs *writers, uint64_t position) {
    struct region word = region_of_range(position, sizeof(uint64_t));
    ARRAY_EACH (writer, *writers) {
        const struct access *write = &(*writer)->access;
        if (may_be_running(process, &(*writer)->operation->timestamp) &&
            (write->open || region_overlap(&write->region, &word, NULL) != OVERLAP_NONE))
            return true;
    }
    return false;
}

static const operation_access_refs *writers_of(struct process *process, const struct allocation *allocation) {
    struct region whole = region_of_range(allocation->mapping.origin, allocation->size);
    return history_writers(process->model->history, allocation->backing, &whole);
}

void tables_take(struct process *process, const struct pointers_record *record) {
    struct pointer_tables *tables = &process->tables;
    const struct allocation *holder = space_at(process->space, record->address);
    const struct allocation *source = record->source ? space_at(process->space, record->source) : NULL;
    struct byte_range range = {record->address, record->address + record->size};
    if (!holder || range.end < range.start || allocation_is_shared(holder) || holder->backing->references > 1 ||
        allocation_is_host_visible(holder) != (record->launch_began != 0) || waits_on_memory(process) ||
        (source && may_change_unseen(process)))
        return;
    tables_forget(process, range);
    if (record->launch_began)
        ARRAY_PUSH(tables->for_launches, (struct launch_table){range, record->launch_began});
    const operation_access_refs *writers = source ? writers_of(process, source) : NULL;
    const struct pointer_item *items = RECORD_ITEMS(record);
    uint64_t next = 0;
    for (const struct pointer_item *item = items; item < items + record->count; item++) {
        uint64_t address = record->address + item->offset;
        if (item->offset < next || item->offset >= record->size || record->size - item->offset < sizeof(uint64_t) ||
            address % sizeof(uint64_t) || tables->count == KNOWN_POINTERS_MAX ||
            (source &&
             may_yet_be_written(process, writers, allocation_position_of(source, record->source + item->offset))))
            continue;
        next = item->offset + sizeof(uint64_t);
        struct known_pointer *word = NEW(struct known_pointer);
        *word = (struct known_pointer){
            {address, address + sizeof(uint64_t)}, item->value, record->launch_began, holder->name};
        range_map_insert(&tables->words, &word->range);
        tables->count++;
        tables->in_variables += word->in_variable;
    }
    recent_launches_forget(&process->recent_launches);
}

// One that began earlier is another thread's, and loses only its pointers.
void tables_end_launch(struct process *process) {
    struct pointer_tables *tables = &process->tables;
    for (size_t i = tables->for_launches.count; i-- > 0;) {
        if (tables->for_launches.items[i].launch_began <= tables->launch_in_hand) {
            tables_forget(process, tables->for_launches.items[i].range);
            ARRAY_SWAP_OUT(tables->for_launches, i);
        }
    }
}

static struct byte_range owner_at(const struct process *process, uint64_t address) {
    const struct allocation *owner = process_allocation_at(process, address);
    return owner ? owner->mapping.range : (struct byte_range){0};
}

static void forget_written(struct process *process, const struct access *access) {
    struct region written = access->region;
    written.start = allocation_address_of(access->allocation, written.start);
    RANGE_EACH (word, &process->tables.words, written.start, region_end(&written)) {
        struct region bytes = region_of_range(word->start, sizeof(uint64_t));
        if (region_overlap(&written, &bytes, NULL) != OVERLAP_NONE)
            drop(process, (struct known_pointer *)word);
    }
}

void tables_forget_all(struct process *process) {
    tables_forget(process, (struct byte_range){0, UINT64_MAX});
}

// A closed library keeps to the memory that it is handed.
void tables_note_work(struct process *process, const struct operation *operation, bool is_blind) {
    if (is_blind && !operation->kernel->closed) {
        process->blind_launch = operation->timestamp;
        tables_forget_all(process);
    }
    for (size_t i = 0; i < process->accesses.count && process->tables.count; i++) {
        const struct access *access = &process->accesses.items[i];
        struct byte_range owner = access_owner(access)->mapping.range;
        if (access->mode != ACCESS_READ && access->open)
            tables_forget(process, owner);
        else if (access->mode != ACCESS_READ && owner.end)
            forget_written(process, access);
    }
}

void tables_free(struct pointer_tables *tables) {
    RANGE_EACH (word, &tables->words, 0, UINT64_MAX) {
        range_map_remove(&tables->words, word);
        free(word);
    }
    range_map_free(&tables->words);
    ARRAY_FREE(tables->for_launches);
}

// A kernel needs no pointer to use a variable.
bool tables_are_in_reach(const struct process *process) {
    ARRAY_EACH (guess, process->accesses) {
        struct byte_range owner = access_owner(guess)->mapping.range;
        if (range_map_first(&process->tables.words, owner.start, owner.end))
            return true;
    }
    return process->tables.in_variables;
}

static bool find_first(const struct process *process, uint64_t start, uint64_t end, uint64_t *pointer) {
    const struct known_pointer *word = (struct known_pointer *)range_map_first(&process->tables.words, start, end);
    if (!word || (word->launch_began && word->launch_began != process->tables.launch_in_hand))
        return false;
    *pointer = word->value;
    return true;
}

bool tables_pointer_at(const struct process *process, uint64_t address, uint64_t *pointer) {
    return address % sizeof(uint64_t) == 0 && find_first(process, address, address + 1, pointer);
}

static bool find_in_view(const struct known_memory *self, const char *variable, uint64_t start, uint64_t end,
                         uint64_t *word) {
    const struct tables_view *view = (const struct tables_view *)self;
    if (!variable)
        return find_first(view->process, start, end, word);
    struct byte_range range =
        space_variable(view->process->space, view->image, view->module_copy, variable)->mapping.range;
    uint64_t size = range.end - range.start;
    return start < size &&
           find_first(view->process, range.start + start, range.start + (end < size ? end : size), word);
}

struct tables_view tables_view_of(struct process *process, const struct kernel *kernel, uint32_t module_copy) {
    return (struct tables_view){{find_in_view}, process, kernel->image, module_copy};
}

static bool is_touched(const struct tables_view *view, const struct kernel_footprint *footprint, bool by_writes) {
    ARRAY_EACH (access, footprint->accesses) {
        struct byte_range range = {access->region.start, region_end(&access->region)};
        uint64_t word;
        if (access->extent == EXTENT_OPEN)
            range = access->variable ? (struct byte_range){0, UINT64_MAX} : owner_at(view->process, range.start);
        if ((access->mode != ACCESS_READ) == by_writes &&
            find_in_view(&view->memory, access->variable, range.start, range.end, &word))
            return true;
    }
    return false;
}

// One that waits on memory may be handed new pointers while it runs.
bool tables_may_explain(const struct tables_view *view, const struct kernel_footprint *footprint) {
    ARRAY_EACH (access, footprint->accesses)
        if (access->polls)
            return false;
    return is_touched(view, footprint, false);
}

bool tables_are_written(const struct tables_view *view, const struct kernel_footprint *footprint) {
    return is_touched(view, footprint, true);
}
