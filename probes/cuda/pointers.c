#include "cuda/pointers.h"

#include <stdatomic.h>

#include "base/address_filter.h"
#include "base/range_map.h"
#include "runtime/spin_lock.h"

// Reading goes on, a piece at a time, for as long as each piece has a pointer.
enum { PIECE_BYTES = 4096, CALL_BYTES_MAX = 64 << 10 };

struct known_allocation {
    struct byte_range range;
    uint64_t context;
    uint32_t image; // of a variable
    bool is_pinned, is_readable, has_had_pointers;
    uint64_t barren_launches;
    struct byte_range read; // by the latest launch that read any
    uint64_t read_for;
};

// The last two may be read without the lock.
static struct spin_lock lock;
static struct range_map allocations;
static struct byte_range reach = {UINT64_MAX, 0};
static ARRAY(struct known_allocation *) managed_variables;
static ARRAY(struct pointer_item) found;
static ARRAY(uint64_t) leads;
static struct address_filter readable;
static atomic_bool has_managed_variables;

static void forget(struct known_allocation *allocation) {
    for (size_t i = managed_variables.count; allocation->image && i-- > 0;)
        if (managed_variables.items[i] == allocation)
            ARRAY_SWAP_OUT(managed_variables, i);
    range_map_remove(&allocations, &allocation->range);
    free(allocation);
}

void pointers_forget(uint64_t address, uint64_t size) {
    spin_lock(&lock);
    RANGE_EACH (range, &allocations, address, address + size)
        forget((struct known_allocation *)range);
    spin_unlock(&lock);
}

static void forget_all_like(uint64_t context, uint32_t image) {
    spin_lock(&lock);
    RANGE_EACH (range, &allocations, 0, UINT64_MAX) {
        struct known_allocation *allocation = (struct known_allocation *)range;
        if ((context && allocation->context == context) || (image && allocation->image == image))
            forget(allocation);
    }
    spin_unlock(&lock);
}

void pointers_forget_context(uint64_t context) {
    forget_all_like(context, 0);
}

void pointers_forget_image(uint32_t image) {
    forget_all_like(0, image);
}

// Without concurrent access, the CPU dies if it touches managed memory while any kernel runs.
// Registered memory may be a device's registers, or unmapped already.
static bool is_safe_to_read(enum memory_kind memory) {
    CUdevice device;
    int concurrent;
    return memory == MEMORY_PINNED ||
           (memory == MEMORY_MANAGED && DRIVER_ASK(current_device, &device) &&
            DRIVER_ASK(device_attribute, &concurrent, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, device) &&
            concurrent);
}

static void add(struct known_allocation allocation) {
    if (allocation.range.end <= allocation.range.start)
        return;
    struct known_allocation *added = alloc_copy(&allocation, sizeof allocation);
    spin_lock(&lock);
    RANGE_EACH (range, &allocations, added->range.start, added->range.end)
        forget((struct known_allocation *)range);
    range_map_insert(&allocations, &added->range);
    reach.start = added->range.start < reach.start ? added->range.start : reach.start;
    reach.end = added->range.end > reach.end ? added->range.end : reach.end;
    if (added->is_readable)
        address_filter_add(&readable, added->range.start, added->range.end);
    if (added->image && added->is_readable) {
        ARRAY_PUSH(managed_variables, added);
        has_managed_variables = true;
    }
    spin_unlock(&lock);
}

void pointers_note_allocation(uint64_t address, uint64_t size, enum memory_kind memory, uint64_t context) {
    add((struct known_allocation){{address, address + size},
                                  context,
                                  .is_pinned = memory == MEMORY_PINNED,
                                  .is_readable = is_safe_to_read(memory)});
}

void pointers_note_variable(const struct variable_record *variable) {
    add((struct known_allocation){{variable->address, variable->address + variable->size},
                                  variable->context,
                                  variable->image,
                                  .is_readable = variable->image && is_safe_to_read(variable->memory)});
}

static struct known_allocation *allocation_at(uint64_t address) {
    return address >= reach.start && address < reach.end
               ? (struct known_allocation *)range_map_at(&allocations, address)
               : NULL;
}

// Fills `found`, and returns how many bytes it read.
static uint64_t scan(uint64_t source, uint64_t size) {
    uint64_t words[PIECE_BYTES / sizeof(uint64_t)], offset = 0;
    found.count = 0;
    for (size_t before = SIZE_MAX; offset + sizeof *words <= size && found.count != before;) {
        size_t count = (size - offset < sizeof words ? size - offset : sizeof words) / sizeof *words;
        memcpy(words, (const void *)(uintptr_t)(source + offset), count * sizeof *words);
        before = found.count;
        for (size_t i = 0; i < count; i++, offset += sizeof *words)
            if (allocation_at(words[i]))
                ARRAY_PUSH(found, (struct pointer_item){offset, words[i]});
    }
    return offset;
}

static void send_found(struct pointers_record record) {
    record.head.type = RECORD_POINTERS;
    record.count = (uint32_t)found.count;
    if (found.count)
        streamsan_emit(&record.head, sizeof record, found.items, found.count * sizeof *found.items);
}

// Of what the driver calls pinned, registered memory and that of pools and mappings may not be open to the CPU.
static bool is_copy_source(uint64_t address, uint64_t size) {
    const struct known_allocation *allocation = allocation_at(address);
    return allocation && allocation->is_pinned && size <= allocation->range.end - address;
}

static void send_copied(const struct operand_item *from, const struct operand_item *to) {
    uint64_t skip = -to->region.start % sizeof(uint64_t), source = from->region.start + skip;
    bool is_pinned = from->memory == MEMORY_PINNED;
    if ((from->memory != MEMORY_PAGEABLE && !is_pinned) || to->memory != MEMORY_DEVICE || from->region.width <= skip)
        return;
    uint64_t size = from->region.width - skip < CALL_BYTES_MAX ? from->region.width - skip : CALL_BYTES_MAX;
    spin_lock(&lock);
    if (!is_pinned || is_copy_source(source, size))
        send_found((struct pointers_record){
            .address = to->region.start + skip, scan(source, size), .source = is_pinned ? source : 0});
    spin_unlock(&lock);
}

void pointers_send_uploaded(const struct transfer_record *transfer) {
    const struct operand_item *operands = RECORD_ITEMS(transfer);
    for (uint32_t i = 0; !(transfer->call.flags & TRANSFER_FILL) && i + 1 < transfer->count; i += 2)
        send_copied(&operands[i], &operands[i + 1]);
}

// Reading moves managed pages to the host, so memory that has shown no pointer is tried ever more rarely.
static bool is_worth_reading(struct known_allocation *allocation, uint64_t address, uint64_t launch) {
    if (!allocation || !allocation->is_readable)
        return false;
    if (allocation->read_for == launch)
        return allocation->read.end && (address < allocation->read.start || address >= allocation->read.end);
    allocation->read_for = launch;
    allocation->read = (struct byte_range){0};
    allocation->barren_launches++;
    return allocation->has_had_pointers || !(allocation->barren_launches & (allocation->barren_launches - 1));
}

static void follow_leads(uint64_t launch, bool is_node) {
    uint64_t left = CALL_BYTES_MAX;
    for (size_t next = 0; next < leads.count && left; next++) {
        uint64_t address = leads.items[next] & -sizeof(uint64_t);
        struct known_allocation *allocation = allocation_at(address);
        if (!is_worth_reading(allocation, address, launch))
            continue;
        uint64_t size = scan(address, allocation->range.end - address < left ? allocation->range.end - address : left);
        left -= size;
        allocation->read = (struct byte_range){address, address + size};
        allocation->has_had_pointers |= found.count != 0;
        send_found((struct pointers_record){.address = address, size, address, .launch_began = is_node ? 0 : launch});
        ARRAY_EACH (item, found)
            ARRAY_PUSH(leads, item->value);
    }
}

void pointers_send_reachable(const struct launch_record *launch, uint32_t image, bool is_node) {
    const uint64_t *words = RECORD_ITEMS(launch);
    size_t count = launch->count / sizeof *words, first = address_filter_next(&readable, words, 0, count);
    if (first == count && !has_managed_variables)
        return;
    spin_lock(&lock);
    leads.count = 0;
    ADDRESS_FILTER_EACH (i, &readable, words + first, count - first)
        ARRAY_PUSH(leads, words[first + i]);
    ARRAY_EACH (variable, managed_variables)
        if ((*variable)->image == image)
            ARRAY_PUSH(leads, (*variable)->range.start);
    follow_leads(launch->call.began, is_node);
    spin_unlock(&lock);
}
