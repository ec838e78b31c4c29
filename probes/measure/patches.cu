// What the Sanitizer calls before each access to global memory. A patch never waits for another thread.
// Its cost is mostly that of the registers that it has to save, so it keeps few values alive and spells out its
// accesses, which would otherwise be generic ones.
#include <sanitizer_patching.h>

#include "base/region.h"
#include "measure/layout.h"

#define INLINED static __device__ __forceinline__

enum { PROBES_MAX = 64, CLASS_IN_UNIT_SHIFT = 58 };

INLINED uint32_t grid_tag() {
    uint64_t id;
    asm volatile("mov.u64 %0, %%gridid;" : "=l"(id));
    return id % TAG_LIMIT;
}

// Returns the key that the slot had. A key never changes during a launch, so a cached one is either right or 0.
INLINED uint64_t claim(table_slot *slot, uint64_t key) {
    uint64_t found = __ldca(&slot->key);
    if (!found)
        asm volatile("atom.global.cas.b64 %0, [%1], 0, %2;" : "=l"(found) : "l"(&slot->key), "l"(key));
    return found;
}

INLINED uint32_t index_of(const table_slot *slots, uint32_t hash) {
    return __funnelshift_l(hash, 0, table_slots_shift(slots));
}

INLINED void list_slot(table_slot *slots, uint32_t index) {
    uint32_t place;
    asm volatile("atom.global.inc.u32 %0, [%1], 0x7fffffff;" : "=r"(place) : "l"(&table_head_of(slots)->used));
    __stcg(&slots[place].listed, index);
}

INLINED void set_bits(table_slot *slots, uint64_t key, uint32_t word, uint32_t bits) {
    uint32_t hash = ((uint32_t)key + (uint32_t)(key >> 32) * 0x85ebca6bU) * 0x9e3779b1U;
#pragma unroll 1
    for (;;) {
        uint32_t index = index_of(slots, hash);
        uint64_t found = claim(&slots[index], key);
        if (!found || found == key) {
            asm volatile("red.global.or.b32 [%0], %1;" ::"l"(&slots[index].words[word % PAGE_WORDS]), "r"(bits));
            if (!found)
                list_slot(slots, index);
            return;
        }
        word += PAGE_WORDS; // its high bits count the probes
        if (word >= PROBES_MAX * PAGE_WORDS || __ldca(&table_head_of(slots)->full)) {
            __stwb(&table_head_of(slots)->full, 1U);
            return;
        }
        hash = hash * 0x2c9277b5U + 0xac564b05U;
    }
}

// Neighbouring lanes mostly touch the same unit or the next one. The first of such a chain speaks for all of it.
INLINED void note_access(table_slot *slots, uint64_t address, uint32_t unit_shift, uint32_t mode, uint32_t bits) {
    uint64_t unit = (address >> unit_shift) + ((uint64_t)access_class(mode, unit_shift) << CLASS_IN_UNIT_SHIFT);
    uint32_t active = __activemask(), lane;
    bits <<= unit % 32;
    uint32_t high = unit >> 32;
    bool same_high = __shfl_up_sync(active, high, 1) == high;
    uint32_t step = (uint32_t)unit - __shfl_up_sync(active, (uint32_t)unit, 1);
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    bool has_neighbour = same_high && active << 1 >> lane & 1;
    bool advances = has_neighbour && step == 1 && unit % 32, follows = advances || (has_neighbour && step == 0);
    uint32_t advancing = __ballot_sync(active, advances) >> lane >> 1;
    uint32_t following = __ballot_sync(active, follows) >> lane >> 1;
    if (follows)
        return;
    bits *= (2U << __popc(advancing & following & ~(following + 1))) - 1;
    set_bits(slots, page_key(grid_tag(), unit >> CLASS_IN_UNIT_SHIFT, unit & ((1ULL << CLASS_IN_UNIT_SHIFT) - 1)),
             unit % PAGE_BITS / 32, bits);
}

extern "C" __device__ __noinline__ SanitizerPatchResult streamsan_access(void *table, uint64_t, void *address,
                                                                         uint32_t size, uint32_t flags,
                                                                         const void *used_bytes) {
    bool reads = flags & SANITIZER_MEMORY_DEVICE_FLAG_READ, writes = flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
    if (!table || flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH || (!reads && !writes))
        return SANITIZER_PATCH_SUCCESS;
    // The compiler may widen a load over bytes that the program never asked for. The Sanitizer then cuts the size, as
    // to 12, and gives a mask, which CUDA 13.0's leaves 0. What is no aligned unit is told byte by byte.
    uint32_t whole = ~0U >> (32 - size), used = !writes && used_bytes ? *(const uint32_t *)used_bytes & whole : 0;
    used = used ? used : whole;
    if (used == whole && !((size | (uint32_t)(uint64_t)address) & (size - 1)))
        used = 0;
    uint32_t mode = !writes ? ACCESS_READ : reads ? ACCESS_ATOMIC : ACCESS_WRITE;
    note_access((table_slot *)table, (uint64_t)address, used ? 0 : 31 - __clz(size), mode, used ? used : 1);
    return SANITIZER_PATCH_SUCCESS;
}

extern "C" __device__ __noinline__ SanitizerPatchResult streamsan_async_copy(void *table, uint64_t, void *source,
                                                                             uint32_t, uint32_t size) {
    if (table && source && size)
        note_access((table_slot *)table, (uint64_t)source, 31 - __clz(size), MODE_OF_ASYNC_COPY, 1);
    return SANITIZER_PATCH_SUCCESS;
}
