#include "host/guard/links.h"

#include "base/range_map.h"

enum { LINKS_MAX = 1 << 18 };

// It may have been overwritten since, which only makes the guard watch too much.
struct table {
    struct byte_range range;
    uint64_t search; // the latest that came here
    size_t count;
    uint64_t pointers[];
};

struct managed_variable {
    uint64_t address;
    uint32_t image;
};

static struct range_map tables;
static size_t link_count;
static ARRAY(uint32_t) images; // by kernel
static ARRAY(struct managed_variable) variables;

static void forget_tables(uint64_t start, uint64_t end) {
    RANGE_EACH (range, &tables, start, end) {
        link_count -= ((struct table *)range)->count;
        range_map_remove(&tables, range);
        free(range);
    }
}

void links_forget(uint64_t address, uint64_t size) {
    forget_tables(address, address + size);
    for (size_t i = variables.count; i-- > 0;)
        if (variables.items[i].address - address < size)
            ARRAY_SWAP_OUT(variables, i);
}

static void add_table(const struct pointers_record *record) {
    const struct pointer_item *items = RECORD_ITEMS(record);
    if (link_count + record->count > LINKS_MAX)
        forget_tables(0, UINT64_MAX);
    forget_tables(record->address, record->address + record->size);
    struct table *table = alloc_zeroed(sizeof *table + record->count * sizeof *table->pointers);
    *table = (struct table){{record->address, record->address + record->size}, .count = record->count};
    for (size_t i = 0; i < table->count; i++)
        table->pointers[i] = items[i].value;
    range_map_insert(&tables, &table->range);
    link_count += table->count;
}

void links_take(const struct record *record) {
    const struct kernel_record *kernel = (const struct kernel_record *)record;
    const struct variable_record *variable = (const struct variable_record *)record;
    if (record->type == RECORD_POINTERS) {
        add_table((const struct pointers_record *)record);
    } else if (record->type == RECORD_KERNEL) {
        while (images.count <= kernel->id)
            ARRAY_PUSH(images, 0);
        images.items[kernel->id] = kernel->image;
    } else if (variable->memory == MEMORY_MANAGED) {
        links_forget(variable->address, variable->size);
        ARRAY_PUSH(variables, (struct managed_variable){variable->address, variable->image});
    }
}

void links_add_variables(address_list *addresses, uint32_t kernel) {
    ARRAY_EACH (variable, variables)
        if (kernel < images.count && images.items[kernel] == variable->image)
            ARRAY_PUSH(*addresses, variable->address);
}

void links_follow(address_list *addresses) {
    static uint64_t searches;
    searches++;
    for (size_t next = 0; next < addresses->count && link_count; next++) {
        struct table *table = (struct table *)range_map_at(&tables, addresses->items[next]);
        if (!table || table->search == searches)
            continue;
        table->search = searches;
        for (size_t i = 0; i < table->count; i++)
            ARRAY_PUSH(*addresses, table->pointers[i]);
    }
}
