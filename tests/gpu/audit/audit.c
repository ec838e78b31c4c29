// audit [--sample=FILE | --as=NN:LIBRARY] TRACE...: emulates each launch in traces that --exact recorded, and holds the
// result against what was measured. A sure byte must have been touched. Unless the footprint says that something is
// unknown, a touched byte must lie in one of its regions, or in the block that an open one points into. The sample is a
// small trace of the same records, with one launch of each small kernel and the memory that it uses. With --as, each
// kernel's code is replaced by the library's for sm_NN, and those that it lacks are left out. Their source may differ
// too, so a measured byte that they rule out is only counted. With SHOW set, each launch that is not complete is
// printed.
#include <inttypes.h>
#include <stdio.h>

#include "base/table.h"
#include "base/text.h"
#include "gpu/audit/library.h"
#include "kernel/sass/disassembler.h"
#include "kernel/sass/lower/fate.h"
#include "kernel/sass/sass.h"
#include "model/kernels.h"
#include "support/byte_set.h"
#include "symbols/names.h"
#include "trace/late.h"
#include "trace/library_call.h"
#include "trace/measured.h"
#include "trace/schema.h"

enum { MODES = ACCESS_ATOMIC + 1, SAMPLED_CODE_MAX = 4 << 10, SAMPLED_ACCESSES_MAX = 4 << 10 };

struct audited_kernel {
    uint32_t id;
    struct record *definition, *code;
    struct sass_kernel *emulated;
    struct kernel_summary *summary;
    bool failed, sampled;
    UT_hash_handle hh;
};

struct holder {
    struct memory_record record;
    bool sampled;
};

struct tally {
    unsigned launches, complete, sure, directed, unmeasured;
    int64_t operations;
};

struct kernel_name {
    uint64_t hash;
    UT_hash_handle hh;
};

static struct {
    struct disassembler *disassembler;
    FILE *sample;
    struct library library;
    struct kernel_name *names;
    struct tally all, pytorch;
    unsigned mistakes, different;
    unsigned launches, firm; // of the trace in hand: all, and those with a sure byte, which can give an error
    // Of the process in hand.
    struct audited_kernel *kernels;
    ARRAY(struct holder) allocations, blocks;
    struct accesses_record *measured;
    bool has_blocks;
} state;

static struct holder *holder_of(uint64_t address) {
    ARRAY_EACH (block, state.blocks)
        if (address - block->record.address < block->record.size)
            return block;
    ARRAY_EACH (allocation, state.allocations)
        if (address - allocation->record.address < allocation->record.size)
            return allocation;
    return NULL;
}

static void print_launch(const char *verdict, const struct audited_kernel *kernel, const struct launch_record *launch,
                         const struct kernel_footprint *footprint) {
    char *name = name_demangle(record_string(kernel->definition));
    printf("%s %.*s <<<%ux%ux%u, %ux%ux%u>>> (kernel %u)%s%s\n", verdict, getenv("SHOW") ? 260 : 1000, name,
           launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0], launch->block[1], launch->block[2],
           kernel->id, footprint->unknown ? ": " : "", footprint->unknown ? footprint->unknown : "");
    free(name);
}

struct byte_sets {
    byte_set touched, perhaps_touched, sure, possible;
};

static void add_claims(const struct kernel_footprint *footprint, struct byte_sets sets[MODES]) {
    ARRAY_EACH (access, footprint->accesses) {
        const struct holder *holder = holder_of(access->region.start);
        struct region whole =
            holder ? region_of_range(holder->record.address, holder->record.size) : region_of_range(0, 0);
        if (access->variable)
            continue;
        byte_set_add(&sets[access->mode].possible, access->extent == EXTENT_OPEN ? &whole : &access->region);
        if (access->extent == EXTENT_TIGHT)
            byte_set_add(&sets[access->mode].sure, &access->region);
    }
}

// A variable's address is not in the trace, so only allocated memory must be accounted for.
static void add_measured(struct byte_sets sets[MODES]) {
    const struct operand_item *operands = RECORD_ITEMS(state.measured);
    for (const struct operand_item *operand = operands; operand < operands + state.measured->count; operand++) {
        byte_set_add(&sets[operand->mode % MODES].perhaps_touched, &operand->region);
        if (!(operand->flags & OPERAND_SCATTERED) && holder_of(operand->region.start))
            byte_set_add(&sets[operand->mode % MODES].touched, &operand->region);
    }
}

static void compare(const struct audited_kernel *kernel, const struct launch_record *launch,
                    const struct kernel_footprint *footprint) {
    struct byte_sets sets[MODES] = {0};
    bool differs = false;
    add_claims(footprint, sets);
    add_measured(sets);
    for (int mode = 0; mode < MODES; mode++) {
        uint64_t invented = byte_set_stray(&sets[mode].sure, &sets[mode].perhaps_touched);
        uint64_t missed = footprint->unknown || footprint->descriptors.count
                              ? 0
                              : byte_set_stray(&sets[mode].touched, &sets[mode].possible);
        differs |= missed && state.library.architecture;
        if (invented || (missed && !differs)) {
            print_launch("FAIL ", kernel, launch, footprint);
            printf("        in mode %d, byte %#" PRIx64 " %s\n", mode, invented ? invented : missed,
                   invented ? "is claimed and was not measured" : "was measured and is ruled out");
            state.mistakes++;
        }
        ARRAY_FREE(sets[mode].touched);
        ARRAY_FREE(sets[mode].perhaps_touched);
        ARRAY_FREE(sets[mode].sure);
        ARRAY_FREE(sets[mode].possible);
    }
    state.different += differs;
}

static void prepare(struct audited_kernel *kernel) {
    const struct machine_code_record *packed = (const struct machine_code_record *)kernel->code;
    struct machine_code code;
    const char *why_not = "its record is damaged";
    char *listing = machine_code_unpack(RECORD_ITEMS(packed), packed->count, &code)
                        ? disassembler_listing(state.disassembler, &code, &why_not)
                        : NULL;
    kernel->emulated = listing ? sass_kernel_create(&code, listing, &why_not) : NULL;
    if ((kernel->failed = !kernel->emulated)) {
        printf("FAIL  %s: %s\n", record_string(kernel->definition), why_not);
        state.mistakes++;
    }
    uint64_t hash = hash_bytes(hash_string(0, record_string(kernel->definition)), RECORD_ITEMS(packed), packed->count);
    if (!TABLE_FIND(state.names, hash)) {
        struct kernel_name *name = alloc_copy(&(struct kernel_name){.hash = hash}, sizeof *name);
        TABLE_ADD(state.names, hash, name);
    } else {
        kernel->sampled = true;
    }
    machine_code_free(&code);
    free(listing);
}

static int64_t emulate(struct audited_kernel *kernel, const struct launch_record *record,
                       struct kernel_footprint *footprint) {
    ARRAY(struct sass_pointer) pointers = {0};
    struct sass_launch launch = {.shape = launch_shape(record)};
    int64_t budget = INT64_MAX;
    for (uint32_t offset = 0; offset + sizeof(uint64_t) <= record->count; offset += sizeof(uint64_t))
        if (holder_of(*(const uint64_t *)(launch.shape.arguments + offset)))
            ARRAY_PUSH(pointers, (struct sass_pointer){offset, .argument = -1});
    launch.pointers = pointers.items;
    launch.pointer_count = pointers.count;
    sass_evaluate(kernel->emulated, &launch, &budget, footprint);
    ARRAY_FREE(pointers);
    return INT64_MAX - budget;
}

static void add_holder_to_sample(uint64_t address) {
    struct holder *holder = holder_of(address);
    if (!holder || holder->sampled)
        return;
    holder->sampled = true;
    trace_write(state.sample, &holder->record.head);
}

static void add_to_sample(struct audited_kernel *kernel, const struct launch_record *launch) {
    if (!state.sample || kernel->sampled || kernel->code->size > SAMPLED_CODE_MAX ||
        state.measured->head.size > SAMPLED_ACCESSES_MAX)
        return;
    kernel->sampled = true;
    const struct operand_item *operands = RECORD_ITEMS(state.measured);
    for (uint32_t i = 0; i < launch->count / sizeof(uint64_t); i++)
        add_holder_to_sample(((const uint64_t *)RECORD_ITEMS(launch))[i]);
    for (uint32_t i = 0; i < state.measured->count; i++)
        add_holder_to_sample(operands[i].region.start);
    trace_write(state.sample, kernel->definition);
    trace_write(state.sample, kernel->code);
    trace_write(state.sample, &launch->head);
    trace_write(state.sample, &state.measured->head);
}

static bool call_has_sure_operand(const struct library_call_item *call, const struct launch_record *launch) {
    const uint32_t unsure = LIBRARY_OPERAND_BOUND | LIBRARY_OPERAND_WORKSPACE | LIBRARY_OPERAND_INDIRECT;
    LIBRARY_OPERAND_EACH (operand, call)
        if (!(operand->flags & unsure) &&
            (!(call->flags & LIBRARY_CALL_ELSEWHERE) || library_operand_is_handed(operand, launch)))
            return true;
    return false;
}

static bool ptx_has_sure_access(const struct audited_kernel *kernel, const struct launch_record *launch) {
    struct kernel_footprint footprint = {0};
    struct kernel_launch shape = launch_shape(launch);
    bool sure = false;
    if (kernel && kernel->summary)
        kernel_evaluate(kernel->summary, &shape, &footprint);
    ARRAY_EACH (access, footprint.accesses)
        sure |= access->extent == EXTENT_TIGHT;
    kernel_footprint_free(&footprint);
    return sure;
}

static void audit_launch(const struct launch_record *launch) {
    const uint32_t incomplete = ACCESSES_TABLE_FULL | ACCESSES_NO_TABLE | ACCESSES_NOT_PATCHED | ACCESSES_HIDDEN;
    struct audited_kernel *kernel = TABLE_FIND(state.kernels, launch->kernel);
    struct kernel_footprint footprint = {0};
    if (kernel && kernel->code && !kernel->emulated && !kernel->failed)
        prepare(kernel);
    state.launches++;
    if (!kernel || !kernel->emulated) {
        const struct library_call_item *call = record_library_call(&launch->head);
        state.firm += call ? call_has_sure_operand(call, launch) : ptx_has_sure_access(kernel, launch);
        return;
    }
    int64_t operations = emulate(kernel, launch, &footprint);
    bool complete = !footprint.unknown && !footprint.descriptors.count, sure = false;
    bool measured = state.measured && !(state.measured->call.flags & incomplete);
    ARRAY_EACH (access, footprint.accesses) {
        complete &= access->extent == EXTENT_TIGHT;
        sure |= access->extent == EXTENT_TIGHT;
    }
    state.firm += sure;
    if (measured) {
        compare(kernel, launch, &footprint);
        add_to_sample(kernel, launch);
    }
    if (!complete && getenv("SHOW"))
        print_launch(operations > SASS_LAUNCH_BUDGET / 4 ? "costly" : "open  ", kernel, launch, &footprint);
    struct tally *tallies[] = {&state.all, &state.pytorch};
    for (int i = 0; i <= state.has_blocks; i++) {
        tallies[i]->launches++;
        tallies[i]->complete += complete;
        tallies[i]->sure += sure;
        tallies[i]->directed += !footprint.unknown;
        tallies[i]->unmeasured += !measured;
        tallies[i]->operations += operations;
    }
    kernel_footprint_free(&footprint);
}

static void take_memory(const struct memory_record *record) {
    __typeof__(state.blocks) *list = record->memory == MEMORY_BLOCK ? &state.blocks : &state.allocations;
    state.has_blocks |= record->memory == MEMORY_BLOCK;
    if (record->head.type == RECORD_ALLOC || record->head.type == RECORD_STREAM_ALLOC) {
        ARRAY_PUSH(*list, (struct holder){*record, false});
        return;
    }
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i].record.address != record->address)
            continue;
        if (list->items[i].sampled)
            trace_write(state.sample, &record->head);
        ARRAY_SWAP_OUT(*list, i);
    }
}

static struct record *code_from_library(const struct record *definition) {
    struct machine_code code = {0};
    size_t size;
    if (!library_find(&state.library, record_string(definition), &code))
        return NULL;
    void *packed = machine_code_pack(&code, &size);
    struct record *made =
        record_create(RECORD_MACHINE_CODE, &(struct machine_code_record){.count = (uint32_t)size}, packed, size);
    free(packed);
    machine_code_free(&code);
    return made;
}

static void kernel_free(struct audited_kernel *kernel) {
    sass_kernel_free(kernel->emulated);
    if (kernel->summary)
        kernel_summary_free(kernel->summary);
    free(kernel->definition);
    free(kernel->code);
    free(kernel);
}

static void take_in_order(void *unused, const struct record *record) {
    (void)unused;
    struct audited_kernel *kernel;
    switch (record->type) {
    case RECORD_KERNEL:
        kernel = NEW(struct audited_kernel);
        kernel->id = ((const struct kernel_record *)record)->id;
        kernel->definition = alloc_copy(record, record->size);
        TABLE_ADD(state.kernels, id, kernel);
        break;
    case RECORD_KERNEL_CODE:
        kernel = TABLE_FIND(state.kernels, ((const struct kernel_code_record *)record)->kernel);
        if (kernel && *record_string(record) && !((const struct kernel_code_record *)record)->flags)
            kernel->summary = kernel_analyse(record_string(record), strlen(record_string(record)),
                                             record_string(kernel->definition), &(const char *){NULL});
        break;
    case RECORD_MACHINE_CODE:
        if ((kernel = TABLE_FIND(state.kernels, ((const struct machine_code_record *)record)->kernel)))
            kernel->code =
                state.library.architecture ? code_from_library(kernel->definition) : alloc_copy(record, record->size);
        break;
    case RECORD_ALLOC:
    case RECORD_FREE:
    case RECORD_STREAM_ALLOC:
    case RECORD_STREAM_FREE:
        take_memory((const struct memory_record *)record);
        break;
    case RECORD_LAUNCH:
        audit_launch((const struct launch_record *)record);
        break;
    case RECORD_PROCESS_END:
        TABLE_FREE(state.kernels, kernel_free);
        ARRAY_FREE(state.allocations);
        ARRAY_FREE(state.blocks);
        state.has_blocks = false;
        if (state.sample)
            trace_write(state.sample, record);
        break;
    default:
        break;
    }
    // A measurement in several records is no whole one in its last.
    bool continues = state.measured && record->type == RECORD_ACCESSES;
    free(state.measured);
    state.measured = record->type == RECORD_ACCESSES ? alloc_copy(record, record->size) : NULL;
    if (continues)
        state.measured->call.flags |= ACCESSES_TABLE_FULL;
}

static void take(void *queue, const struct record *record) {
    late_queue_add(queue, NULL, record);
}

static void expect(void *unused, const struct record *record) {
    (void)unused;
    struct record *other =
        state.library.architecture && record->type == RECORD_KERNEL ? code_from_library(record) : NULL;
    const struct machine_code_record *code = (const struct machine_code_record *)(other ? other : record);
    if (other || (record->type == RECORD_MACHINE_CODE && !state.library.architecture))
        disassembler_expect(state.disassembler, RECORD_ITEMS(code), code->count);
    free(other);
}

static void audit_trace(const char *path) {
    struct late_queue queue = {.take = take_in_order};
    free(trace_read(path, expect, NULL));
    char *problem = trace_read(path, take, &queue);
    late_queue_flush(&queue, NULL);
    printf("%s: %u of %u launches can give an error (%u%%)\n", path_basename(path), state.firm, state.launches,
           state.launches ? 100 * state.firm / state.launches : 0);
    state.launches = state.firm = 0;
    if (problem)
        printf("FAIL  %s: %s\n", path, problem);
    state.mistakes += problem != NULL;
    free(problem);
}

static unsigned percent(unsigned part, const struct tally *tally) {
    return tally->launches ? 100 * part / tally->launches : 0;
}

static void print_tally(const char *what, const struct tally *tally) {
    printf(
        "%s: %u launches; complete %u (%u%%), some bytes sure %u%%, every pointer's direction %u%%; %u not measured; "
        "%" PRId64 " million operations\n",
        what, tally->launches, tally->complete, percent(tally->complete, tally), percent(tally->sure, tally),
        percent(tally->directed, tally), tally->unmeasured, tally->operations / 1000000);
}

int main(int argc, char **argv) {
    struct disassembler_limits limits = disassembler_usual_limits();
    limits.waiting_seconds = 3600;
    fate_ignore();
    state.disassembler = disassembler_create_limited(limits);
    if (argc > 1 && starts_with(argv[1], "--sample=")) {
        if (!(state.sample = fopen(strchr(*++argv, '=') + 1, "wb"))) {
            perror(*argv);
            return 2;
        }
        trace_write_header(state.sample, PLAIN_TRACE_VERSION);
    }
    if (argv[1] && starts_with(argv[1], "--as=")) {
        char *colon;
        state.library.architecture = (unsigned)strtoul(strchr(*++argv, '=') + 1, &colon, 10);
        if (*colon != ':' || !library_open(&state.library, colon + 1)) {
            fprintf(stderr, "%s: no such library, or it has no kernel for that architecture\n", *argv);
            return 2;
        }
    }
    while (*++argv)
        audit_trace(*argv);
    if (state.sample) {
        trace_write(state.sample, &(struct end_record){.head = {sizeof(struct end_record), RECORD_RUN_END, 0}}.head);
        state.mistakes += fclose(state.sample) != 0;
    }
    print_tally("all", &state.all);
    print_tally("PyTorch's own", &state.pytorch);
    printf("%u distinct kernels, %u mistakes\n", HASH_COUNT(state.names), state.mistakes);
    if (state.library.architecture)
        printf("%u launches leave out bytes that were measured\n", state.different);
    TABLE_FREE(state.names, free);
    disassembler_free(state.disassembler);
    return state.mistakes != 0;
}
