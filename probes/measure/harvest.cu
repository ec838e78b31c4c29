// The kernel that follows each measured launch in its stream. It never waits for the host: what the ring has no room
// for is lost, and the receipt says so.
#include "measure/layout.h"

enum { LANES = 32, LANE_WORDS = PAGE_WORDS / LANES, LANE_ENTRIES = ENTRIES_OF_BITS / LANES };
static const unsigned ALL_LANES = ~0U;

union lane_bits {
    uint32_t words[LANE_WORDS];
    uint4 entries[LANE_ENTRIES];
};

static __device__ harvested_page summarise(uint64_t key, const lane_bits &bits, unsigned lane) {
    uint32_t first = PAGE_BITS, end = 0, count = 0;
    for (uint32_t i = 0; i < LANE_WORDS; i++) {
        uint32_t word = bits.words[i], base = (lane * LANE_WORDS + i) * 32;
        if (word) {
            first = min(first, base + __ffs(word) - 1);
            end = base + 32 - __clz(word);
            count += __popc(word);
        }
    }
    for (int distance = LANES / 2; distance; distance /= 2) {
        first = min(first, __shfl_xor_sync(ALL_LANES, first, distance));
        end = max(end, __shfl_xor_sync(ALL_LANES, end, distance));
        count += __shfl_xor_sync(ALL_LANES, count, distance);
    }
    return {key, first, first + count == end ? end : 0};
}

static __device__ void move_page(table_head *head, table_slot *slot, harvest_ring *ring, uint64_t limit) {
    unsigned lane = threadIdx.x % LANES;
    lane_bits *stored = (lane_bits *)slot->words + lane, bits = *stored;
    harvested_page page = summarise(slot->key, bits, lane);
    unsigned long long size = page.end ? 1 : 1 + ENTRIES_OF_BITS, position = 0;
    *stored = {};
    if (lane == 0) {
        slot->key = 0;
        position = atomicAdd(&head->ring_end, size);
        if (position + size > limit)
            atomicMax(&head->overrun, ~position);
        else
            *(uint4 *)&ring->entries[position % RING_ENTRIES] =
                make_uint4(page.key, page.key >> 32, page.first, page.end);
    }
    position = __shfl_sync(ALL_LANES, position, 0);
    for (unsigned i = 0; !page.end && position + size <= limit && i < LANE_ENTRIES; i++)
        *(uint4 *)&ring->entries[(position + 1 + lane * LANE_ENTRIES + i) % RING_ENTRIES] = bits.entries[i];
}

static __device__ void write_receipt(volatile table_head *head, volatile uint64_t *receipt) {
    uint64_t overrun = head->overrun, end = overrun ? ~overrun : head->ring_end;
    uint64_t flags = RECEIPT_READY | (overrun || head->full ? RECEIPT_FULL : 0);
    head->ring_end = end;
    head->overrun = 0;
    head->used = 0;
    head->full = 0;
    head->blocks_done = 0;
    // Once the host sees the receipt, it may lend the table to another stream.
    __threadfence_system();
    *receipt = end << RECEIPT_END_SHIFT | flags;
}

extern "C" __global__ void streamsan_harvest(table_slot *slots, harvest_ring *ring, uint32_t receipt) {
    const unsigned warps = HARVEST_THREADS / LANES;
    table_head *head = table_head_of(slots);
    uint32_t used = head->used, index = blockIdx.x * warps + threadIdx.x / LANES;
    if (index < used) {
        uint64_t limit = __shfl_sync(ALL_LANES, *(volatile uint64_t *)&ring->consumed, 0) + RING_ENTRIES;
        for (; index < used; index += gridDim.x * warps)
            move_page(head, &slots[slots[index].listed], ring, limit);
        __threadfence_system();
    }
    __syncthreads();
    if (threadIdx.x == 0 && atomicAdd(&head->blocks_done, 1) == gridDim.x - 1) {
        __threadfence();
        write_receipt(head, &ring->receipts[receipt]);
    }
}
