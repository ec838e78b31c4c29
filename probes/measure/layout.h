// The memory that the device code and the host share.
//
// A patch sets one bit for each access, in a table that a launch has to itself. A bit stands for one aligned unit of
// the access's own size, so no byte is claimed that was not touched. The table is a hash of pages of such bits.
// After the launch, the harvest kernel moves the pages to a ring in host memory and leaves the table empty.
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define LAYOUT_FUNCTION static inline __host__ __device__
#else
#define LAYOUT_FUNCTION static inline
#endif

enum { PAGE_SHIFT = 13, PAGE_BITS = 1 << PAGE_SHIFT, PAGE_WORDS = PAGE_BITS / 32 };

// A page's key, from its high bits down: the kernel's tag, its class of access, the page's number.
// The tag is the low bits of the grid's id, since the nodes of a graph cannot each be handed their own data.
// A class is the access_mode plus one, and then the logarithm of the unit. Asynchronous copies have 0 in the mode's
// place; their unit is at least 4 bytes, so no key is 0.
#define MODE_OF_ASYNC_COPY UINT32_MAX
enum { KEY_CLASS_SHIFT = 44, KEY_TAG_SHIFT = 49, CLASS_MODE_SHIFT = 3, TAG_LIMIT = 1 << 15 };

LAYOUT_FUNCTION uint32_t access_class(uint32_t mode, uint32_t unit_shift) {
    return (mode + 1) << CLASS_MODE_SHIFT | unit_shift;
}

LAYOUT_FUNCTION uint64_t page_key(uint32_t tag, uint32_t class_of_access, uint64_t unit) {
    return (uint64_t)tag << KEY_TAG_SHIFT | (uint64_t)class_of_access << KEY_CLASS_SHIFT | unit >> PAGE_SHIFT;
}

struct table_slot {
    unsigned long long key; // 0 while it is free
    uint32_t listed;        // not about this slot: together these list the slots in use
    uint32_t padding[5];
    uint32_t words[PAGE_WORDS];
};

// In device memory. The table is known by the address of its slots, which follow this.
struct table_head {
    unsigned long long ring_end;
    unsigned long long overrun; // the complement of the first position that the ring had no room for, or 0
    uint32_t used, full, blocks_done;
    uint32_t padding;
};

// A patch is handed one pointer, so a table is placed where its address spells the logarithm of its number of slots.
enum { FEWEST_SLOTS_SHIFT = 10, MOST_SLOTS_SHIFT = 21, PLACEMENT_STEP = 32, PLACEMENT_PERIOD = 32 * PLACEMENT_STEP };

LAYOUT_FUNCTION uint64_t table_place(uint64_t lowest, uint32_t slots_shift) {
    return lowest + (slots_shift * PLACEMENT_STEP - lowest) % PLACEMENT_PERIOD;
}

LAYOUT_FUNCTION uint32_t table_slots_shift(const struct table_slot *slots) {
    return (uint32_t)(uintptr_t)slots % PLACEMENT_PERIOD / PLACEMENT_STEP;
}

LAYOUT_FUNCTION struct table_head *table_head_of(struct table_slot *slots) {
    return (struct table_head *)slots - 1;
}

// A page whose bits form one run. Any other has `end` 0, and its bits take the place of the next entries.
struct harvested_page {
    uint64_t key;
    uint32_t first, end;
};
enum { ENTRIES_OF_BITS = PAGE_BITS / 8 / sizeof(struct harvested_page) };

enum { RING_ENTRIES = 1 << 20, RECEIPTS = 1 << 13 };
enum { RECEIPT_READY = 1, RECEIPT_FULL = 2, RECEIPT_END_SHIFT = 2 };

// In pinned host memory. Positions only grow.
struct harvest_ring {
    struct harvested_page entries[RING_ENTRIES];
    uint64_t receipts[RECEIPTS]; // one for each harvest, written last: where its entries end
    uint64_t consumed;
};

enum { HARVEST_BLOCKS = 64, HARVEST_THREADS = 256 };
