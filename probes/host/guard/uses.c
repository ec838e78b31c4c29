#include "host/guard/uses.h"

#include <string.h>

#include "base/address_filter.h"
#include "base/array.h"
#include "host/guard/blind_spots.h"
#include "host/guard/bounds.h"
#include "host/guard/buffers.h"
#include "host/guard/links.h"
#include "order/transfers.h"
#include "protocol/ring.h"
#include "runtime/shim.h"
#include "trace/library_call.h"

enum { REPEAT_DISTANCE = 64, SCRATCHES = 128 };

bool uses_equal(const struct use *a, const struct use *b) {
    return a->region.start == b->region.start && a->mode == b->mode && a->exact == b->exact &&
           memcmp(&a->region, &b->region, sizeof a->region) == 0;
}

void uses_add(struct uses *uses, const struct use *use) {
    for (size_t back = 1; back <= uses->count && back <= REPEAT_DISTANCE; back++)
        if (uses_equal(&uses->items[uses->count - back], use))
            return;
    ARRAY_PUSH(*uses, *use);
}

// The channel's lock guards these. Threads that wrote to the same ones would keep each other waiting for the lock.
static struct scratch {
    _Alignas(CACHE_LINE) struct uses uses;
    address_list addresses;
} scratches[SCRATCHES];

static struct scratch *own_scratch(void) {
    return &scratches[streamsan_thread() % SCRATCHES];
}

static struct address_filter leading; // to a buffer, directly or through a table

void uses_note_range(uint64_t start, uint64_t size) {
    address_filter_add(&leading, start, start + size);
}

static bool find_buffer(uint64_t address, struct buffer *buffer) {
    return address_filter_may_hold(&leading, address) && buffers_find(span_of_bytes(address, 1), buffer);
}

// The first `skipped` addresses are only where the search starts.
static void collect_reachable(struct uses *uses, address_list *addresses, size_t skipped) {
    links_follow(addresses);
    for (size_t i = skipped; i < addresses->count; i++) {
        struct buffer buffer;
        if (find_buffer(addresses->items[i], &buffer))
            uses_add(uses, &(struct use){region_of_range(buffer.host, buffer.bytes.end - buffer.bytes.start),
                                         ACCESS_WRITE, false});
    }
}

static void add_if_reachable(struct uses *uses, struct use use) {
    struct buffer buffer;
    if (!find_buffer(use.region.start, &buffer))
        return;
    use.region.start += buffer.host - buffer.bytes.start;
    if (region_normalise(&use.region) && use.region.width)
        uses_add(uses, &use);
}

static bool points_into_large_buffer(const address_list *pointers) {
    struct buffer buffer;
    ARRAY_EACH (pointer, *pointers)
        if (find_buffer(*pointer, &buffer) && buffer.bytes.end - buffer.bytes.start > page_bytes())
            return true;
    return false;
}

// A bound may reach beyond the buffers that the kernel was handed.
static void collect_bound(struct uses *uses, const struct launch_bound *bound, const address_list *pointers) {
    struct buffer buffer;
    ARRAY_EACH (pointer, *pointers) {
        if (!find_buffer(*pointer, &buffer))
            continue;
        struct span bytes = span_common(buffer.bytes, (struct span){bound->start, bound->end});
        if (!span_is_empty(bytes))
            add_if_reachable(uses, (struct use){region_of_range(bytes.start, bytes.end - bytes.start),
                                                bound->writes ? ACCESS_WRITE : ACCESS_READ, false});
    }
}

// Adds what is bounded, and leaves in `pointers` those that may lead anywhere.
static void collect_arguments(struct uses *uses, const struct launch_record *launch, address_list *pointers) {
    const uint64_t *words = RECORD_ITEMS(launch);
    ADDRESS_FILTER_EACH (i, &leading, words, launch->count / sizeof *words)
        ARRAY_PUSH(*pointers, words[i]);
    const struct launch_bounds *bounds = points_into_large_buffer(pointers) ? bounds_find(launch) : NULL;
    if (!bounds)
        return;
    for (size_t i = 0; i < bounds->count; i++)
        collect_bound(uses, &bounds->items[i], pointers);
    pointers->count = 0;
    for (size_t i = 0; i < bounds->count; i++)
        if (bounds->items[i].start == bounds->items[i].end)
            ARRAY_PUSH(*pointers, bounds->items[i].start);
}

static void collect_launch(struct uses *uses, const struct launch_record *launch) {
    const uint32_t inexact = LIBRARY_OPERAND_BOUND | LIBRARY_OPERAND_WORKSPACE | LIBRARY_OPERAND_TRIANGLE;
    const struct library_call_item *call = record_library_call(&launch->head);
    address_list *addresses = &own_scratch()->addresses;
    addresses->count = 0;
    if (!call || call->flags & (LIBRARY_CALL_PARTIAL | LIBRARY_CALL_ELSEWHERE)) {
        collect_arguments(uses, launch, addresses);
        links_add_variables(addresses, launch->kernel);
        collect_reachable(uses, addresses, 0);
        return;
    }
    LIBRARY_OPERAND_EACH (operand, call) {
        if (operand->flags & LIBRARY_OPERAND_INDIRECT)
            ARRAY_PUSH(*addresses, operand[-1].region.start);
        else
            add_if_reachable(uses, (struct use){operand->region, operand->mode, !(operand->flags & inexact)});
    }
    collect_reachable(uses, addresses, addresses->count);
}

static void collect_operands(struct uses *uses, const struct transfer_record *transfer) {
    const struct operand_item *operands = RECORD_ITEMS(transfer);
    for (const struct operand_item *operand = operands; operand < operands + transfer->count; operand++) {
        if (operand->array || transfer_operand_released(transfer, operand) != GRADE_NONE)
            continue;
        if (operand->memory == MEMORY_PAGEABLE) {
            if (transfer->call.flags & TRANSFER_BATCH && operand->mode == ACCESS_READ)
                blind_spots_count(BLIND_BATCH_SOURCE);
        } else {
            add_if_reachable(uses, (struct use){operand->region, operand->mode, true});
        }
    }
}

void uses_collect(struct uses *uses, const struct record *work) {
    if (work->type == RECORD_LAUNCH && buffers_exist())
        collect_launch(uses, (const struct launch_record *)work);
    else if (work->type == RECORD_TRANSFER)
        collect_operands(uses, (const struct transfer_record *)work);
}

const struct uses *uses_of(const struct record *work) {
    struct uses *uses = &own_scratch()->uses;
    uses->count = 0;
    uses_collect(uses, work);
    return uses;
}
