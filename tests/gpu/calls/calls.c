// calls TRACE...: holds the operands of each library call in traces that --exact recorded against what was measured of
// its kernels and what its copies say. A sure byte must have been touched, and a sure output written somewhere. Nothing
// may be touched in the caller's memory outside the operands, nor written outside the outputs. Kernels that use TMA
// hide accesses, so only the second rule holds for them. Loads that only fill a tile are counted, and allowed: of the
// rest of an operand's last vector, of a triangle's columns, and in cuSOLVER of any matrix's columns. With SHOW set,
// each function's tally is printed.
#include <inttypes.h>
#include <stdio.h>

#include "base/table.h"
#include "base/text.h"
#include "host/libraries/table.h"
#include "support/byte_set.h"
#include "symbols/stack.h"
#include "trace/late.h"
#include "trace/library_call.h"
#include "trace/measured.h"
#include "trace/schema.h"

enum { VECTOR_BYTES = 16 };
enum { MISTAKES_SHOWN = 2 }; // for each function

struct function_tally {
    char *name;
    unsigned calls, measured, partial, overreading, mistakes;
    UT_hash_handle hh;
};

struct defined {
    uint64_t key; // its type and id
    struct record *record;
    UT_hash_handle hh;
};

struct open_call {
    uint32_t thread;
    struct library_call_item *item;
    byte_set touched, perhaps_touched, written, perhaps_written;
    bool uses_workspace; // surely
    bool has_kernel, is_hidden, is_lost;
    char *kernel;
    UT_hash_handle hh;
};

static struct {
    struct function_tally *functions;
    unsigned mistakes;
    // Of the process in hand.
    struct defined *definitions;
    struct open_call *calls;
    ARRAY(struct byte_range) callers_memory;
    ARRAY(struct record *) measured; // of the next launch
} state;

static const struct record *definition(enum record_type type, uint32_t id) {
    uint64_t key = (uint64_t)type << 32 | id;
    const struct defined *found = TABLE_FIND(state.definitions, key);
    return found ? found->record : NULL;
}

static const char *text_of(enum record_type type, uint32_t id) {
    return definition(type, id) ? record_string(definition(type, id)) : "?";
}

static struct function_tally *tally_of(const char *name) {
    struct function_tally *tally;
    HASH_FIND_STR(state.functions, name, tally);
    if (!tally) {
        tally = alloc_copy(&(struct function_tally){.name = alloc_string(name)}, sizeof *tally);
        HASH_ADD_STR(state.functions, name, tally);
    }
    return tally;
}

static bool is_callers(uint64_t address) {
    ARRAY_EACH (range, state.callers_memory)
        if (address >= range->start && address < range->end)
            return true;
    return false;
}

static void blame(const struct open_call *call, const char *operand, uint64_t offset, const char *what) {
    struct function_tally *tally = tally_of(text_of(RECORD_NAME, call->item->name));
    state.mistakes++;
    if (tally->mistakes++ < MISTAKES_SHOWN || getenv("SHOW"))
        printf("FAIL  %s: byte %" PRIu64 " of %s %s (call %u, %.70s)\n", tally->name, offset, operand, what,
               call->item->serial, call->kernel);
}

static byte_set bytes_of(const struct library_operand_item *operand) {
    struct region pieces[OPERAND_PIECES_MAX];
    byte_set bytes = {0};
    for (size_t i = library_operand_pieces(operand, pieces); i-- > 0;)
        byte_set_add(&bytes, &pieces[i]);
    return bytes;
}

static bool meets(const byte_set *set, const struct library_operand_item *operand) {
    struct region cover = library_operand_cover(operand);
    ARRAY_EACH (range, *set)
        if (range->start < region_end(&cover) && range->end > cover.start)
            return true;
    return false;
}

static void check_sure(struct open_call *call, const struct library_operand_item *operand, byte_set *bytes) {
    const char *name = text_of(RECORD_NAME, operand->name);
    bool is_workspace = operand->flags & LIBRARY_OPERAND_WORKSPACE;
    if (is_workspace ? !call->uses_workspace : operand->flags & LIBRARY_OPERAND_BOUND)
        return;
    uint64_t untouched = is_workspace ? 0 : byte_set_stray(bytes, &call->perhaps_touched);
    if (untouched)
        blame(call, name, untouched - operand->region.start, "is sure, and was not touched");
    else if (operand->mode == ACCESS_WRITE && !meets(&call->perhaps_written, operand))
        blame(call, name, 0, "is sure, and none of that was written");
}

// A workspace of unknown size is given as one byte, and may reach to the end of its allocation.
static void allow_rest_of_allocation(byte_set *set, uint64_t address) {
    ARRAY_EACH (range, state.callers_memory)
        if (address >= range->start && address < range->end)
            ARRAY_PUSH(*set, (struct byte_range){address, range->end});
}

static void check_strays(struct open_call *call, byte_set *seen, byte_set *allowed, const char *what) {
    uint64_t stray = byte_set_stray(seen, allowed), nearest = 0;
    const char *name = "no operand";
    LIBRARY_OPERAND_EACH (operand, call->item) {
        if (operand->region.start <= stray && operand->region.start > nearest) {
            nearest = operand->region.start;
            name = text_of(RECORD_NAME, operand->name);
        }
    }
    if (stray)
        blame(call, name, stray - nearest, what);
}

static void allow_overreads(byte_set *set, const struct library_operand_item *operand, const byte_set *bytes) {
    struct region columns = operand->region;
    columns.width = columns.steps[0].stride;
    if (columns.steps[0].count && strstr(text_of(RECORD_NAME, operand->name), "cusolver"))
        byte_set_add(set, &columns);
    ARRAY_EACH (range, *bytes)
        ARRAY_PUSH(*set, (struct byte_range){range->start & -(uint64_t)VECTOR_BYTES,
                                             (range->end + VECTOR_BYTES - 1) & -(uint64_t)VECTOR_BYTES});
    if (!(operand->flags & LIBRARY_OPERAND_TRIANGLE))
        return;
    struct region square = operand->region;
    byte_set_add(set, &square);
    square.start -= square.steps[operand->flags & LIBRARY_OPERAND_UPPER ? 1 : 0].stride; // if it lacks its diagonal
    square.steps[0].count = square.steps[1].stride / square.width;
    square.steps[1].count++;
    byte_set_add(set, &square);
}

static void judge(struct open_call *call) {
    struct function_tally *tally = tally_of(text_of(RECORD_NAME, call->item->name));
    bool partial = call->item->flags & LIBRARY_CALL_PARTIAL, measured = !call->is_hidden && !call->is_lost;
    byte_set operands = {0}, outputs = {0}, loadable = {0};
    LIBRARY_OPERAND_EACH (operand, call->item) {
        partial |= operand->flags & LIBRARY_OPERAND_INDIRECT;
        if (operand->flags & LIBRARY_OPERAND_INDIRECT)
            continue;
        byte_set bytes = bytes_of(operand);
        if (measured)
            check_sure(call, operand, &bytes);
        if (operand->flags & LIBRARY_OPERAND_WORKSPACE && operand->region.width == 1)
            allow_rest_of_allocation(&bytes, operand->region.start);
        ARRAY_EACH (range, bytes) {
            ARRAY_PUSH(operands, *range);
            if (operand->mode != ACCESS_READ)
                ARRAY_PUSH(outputs, *range);
        }
        allow_overreads(&loadable, operand, &bytes);
        ARRAY_FREE(bytes);
    }
    if (!partial) {
        check_strays(call, &call->written, &outputs, "was written, and is no output");
        check_strays(call, &call->touched, &loadable, "was touched, and is no operand");
    }
    tally->calls++;
    tally->measured += measured;
    tally->partial += partial;
    tally->overreading += !partial && byte_set_stray(&call->touched, &operands);
    ARRAY_FREE(loadable);
    ARRAY_FREE(operands);
    ARRAY_FREE(outputs);
}

// Work with no kernel keeps its own accesses, and takes none from the row.
static void close_call(struct open_call *call) {
    if (call->has_kernel)
        judge(call);
    ARRAY_FREE(call->touched);
    ARRAY_FREE(call->perhaps_touched);
    ARRAY_FREE(call->written);
    ARRAY_FREE(call->perhaps_written);
    free(call->item);
    free(call->kernel);
    free(call);
}

static void add_touches(struct open_call *call, const struct operand_item *items, size_t count) {
    for (const struct operand_item *item = items; item < items + count; item++) {
        bool sure = !(item->flags & (OPERAND_SCATTERED | OPERAND_COPIED_ASYNC)) && is_callers(item->region.start);
        byte_set *sets[] = {&call->perhaps_touched, sure ? &call->touched : NULL,
                            item->mode != ACCESS_READ ? &call->perhaps_written : NULL,
                            item->mode != ACCESS_READ && sure ? &call->written : NULL};
        for (size_t i = 0; i < COUNT_OF(sets); i++) {
            if (!sets[i])
                continue;
            byte_set_add(sets[i], &item->region);
            if (sets[i]->count > 1 << 22)
                byte_set_sort(sets[i]);
        }
    }
}

static bool may_use_tma(const char *kernel) {
    return strstr(kernel, "nvjet") || strstr(kernel, "sm90") || strstr(kernel, "sm10") || strstr(kernel, "sm12");
}

static void add_launch(struct open_call *call, const struct launch_record *launch) {
    const struct library_call_item *item = record_library_call(&launch->head);
    const char *kernel = text_of(RECORD_KERNEL, launch->kernel);
    call->has_kernel = true;
    call->is_hidden |= may_use_tma(kernel);
    call->is_lost |= !state.measured.count;
    free(call->kernel);
    call->kernel = alloc_string(kernel);
    LIBRARY_OPERAND_EACH (operand, item)
        call->uses_workspace |=
            operand->flags == LIBRARY_OPERAND_WORKSPACE && library_operand_is_handed(operand, launch);
    ARRAY_EACH (record, state.measured) {
        const struct accesses_record *accesses = (const struct accesses_record *)*record;
        call->is_lost |= accesses->call.flags & (ACCESSES_TABLE_FULL | ACCESSES_NO_TABLE | ACCESSES_NOT_PATCHED);
        add_touches(call, RECORD_ITEMS(accesses), accesses->count);
    }
}

static void take_work(const struct record *record) {
    const struct library_call_item *item = record_library_call(record);
    uint32_t thread = record_call(record)->thread;
    struct open_call *call = TABLE_FIND(state.calls, thread);
    if (call && (!item || item->serial != call->item->serial)) {
        HASH_DEL(state.calls, call);
        close_call(call);
        call = NULL;
    }
    if (!item)
        return;
    if (!call) {
        size_t size = sizeof *item + item->count * sizeof(struct library_operand_item);
        call = alloc_copy(&(struct open_call){.thread = thread, .item = alloc_copy(item, size)}, sizeof *call);
        TABLE_ADD(state.calls, thread, call);
    }
    if (record->type == RECORD_LAUNCH)
        add_launch(call, (const struct launch_record *)record);
    else
        add_touches(call, RECORD_ITEMS((const struct transfer_record *)record), record_item_count(record));
}

static void take_memory(const struct memory_record *record) {
    bool allocates = record->head.type == RECORD_ALLOC || record->head.type == RECORD_STREAM_ALLOC;
    struct stack *stack = stack_create(definition(RECORD_FRAMES, record->call.stack), NULL);
    bool is_librarys = stack->library_call || (stack->library && starts_with(stack->library, "libnccl"));
    for (size_t i = state.callers_memory.count; record->memory != MEMORY_BLOCK && i-- > 0;)
        if (state.callers_memory.items[i].start == record->address)
            ARRAY_SWAP_OUT(state.callers_memory, i);
    if (allocates && record->memory != MEMORY_BLOCK && !is_librarys)
        ARRAY_PUSH(state.callers_memory, (struct byte_range){record->address, record->address + record->size});
    stack_release(stack);
}

static void defined_free(struct defined *defined) {
    free(defined->record);
    free(defined);
}

static void take_in_order(void *unused, const struct record *record) {
    (void)unused;
    if (record->type == RECORD_ACCESSES) {
        ARRAY_PUSH(state.measured, alloc_copy(record, record->size));
        return;
    }
    if (record->type == RECORD_NAME || record->type == RECORD_KERNEL || record->type == RECORD_FRAMES) {
        struct defined *defined = NEW(struct defined);
        defined->key = (uint64_t)record->type << 32 | ((const struct text_record *)record)->id;
        defined->record = alloc_copy(record, record->size);
        TABLE_ADD(state.definitions, key, defined);
    } else if (record->type == RECORD_LAUNCH || record->type == RECORD_TRANSFER) {
        take_work(record);
    } else if (record->type == RECORD_ALLOC || record->type == RECORD_FREE || record->type == RECORD_STREAM_ALLOC) {
        take_memory((const struct memory_record *)record);
    } else if (record->type == RECORD_PROCESS_END) {
        TABLE_FREE(state.calls, close_call);
        TABLE_FREE(state.definitions, defined_free);
        ARRAY_FREE(state.callers_memory);
    }
    ARRAY_EACH (measured, state.measured)
        free(*measured);
    ARRAY_FREE(state.measured);
}

static void take(void *queue, const struct record *record) {
    late_queue_add(queue, NULL, record);
}

struct row_tally {
    const struct row *row;
    unsigned rows, measured_rows, calls, measured;
};

static void end_row(struct row_tally *tally) {
    if (!tally->row || !tally->row->describe || strstr(tally->row->name, "Destroy") ||
        strstr(tally->row->name, "Simulate"))
        return;
    tally->rows++;
    tally->measured_rows += tally->measured > 0;
    if (!tally->measured)
        printf("note  %s: %s\n", tally->row->name,
               tally->calls ? "none of its calls could be measured" : "no kernel ran");
}

static void count_function(void *self, const struct function *function) {
    struct row_tally *tally = self;
    if (function->row != tally->row) {
        end_row(tally);
        *tally = (struct row_tally){function->row, tally->rows, tally->measured_rows, 0, 0};
    }
    tally->calls += tally_of(function->name)->calls;
    tally->measured += tally_of(function->name)->measured;
}

static void tally_free(struct function_tally *tally) {
    free(tally->name);
    free(tally);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        struct late_queue queue = {.take = take_in_order};
        char *problem = trace_read(argv[i], take, &queue);
        late_queue_flush(&queue, NULL);
        if (problem)
            printf("FAIL  %s: %s\n", argv[i], problem);
        state.mistakes += problem != NULL;
        free(problem);
    }
    struct function_tally all = {0};
    unsigned functions = HASH_COUNT(state.functions);
    HASH_EACH (tally, state.functions) {
        all.calls += tally->calls;
        all.measured += tally->measured;
        all.partial += tally->partial;
        all.overreading += tally->overreading;
        if (getenv("SHOW"))
            printf("      %s: %u calls, %u measured, %u partial, %u overreading, %u mistakes\n", tally->name,
                   tally->calls, tally->measured, tally->partial, tally->overreading, tally->mistakes);
    }
    struct row_tally rows = {0};
    for (const struct library *const *library = libraries; *library; library++)
        table_each_function(*library, count_function, &rows);
    end_row(&rows);
    printf("%u calls of %u functions: %u measured whole, %u partial, %u load more than they use\n", all.calls,
           functions, all.measured, all.partial, all.overreading);
    printf("%u of %u rows measured, %u mistakes\n", rows.measured_rows, rows.rows, state.mistakes);
    TABLE_FREE(state.functions, tally_free);
    return state.mistakes != 0;
}
