// Asynchronous copies of pageable memory, which may block the host.
#include "checks/wording.h"

// Copies between host buffers always block, whatever their memory.
static const struct operand_item *pageable_end(const struct transfer_record *transfer) {
    const struct operand_item *operands = RECORD_ITEMS(transfer);
    for (uint32_t i = 0; i + 1 < transfer->count; i += 2) {
        for (uint32_t end = 0; end < 2; end++) {
            const struct operand_item *own = &operands[i + end], *other = &operands[i + 1 - end];
            bool says_so = own->flags & (OPERAND_READ_IN_CALL | OPERAND_READ_ANY_TIME);
            if (own->memory == MEMORY_PAGEABLE && !says_so && other->memory != MEMORY_PAGEABLE &&
                other->memory != MEMORY_PINNED)
                return own;
        }
    }
    return NULL;
}

static void word(struct checks *checks, struct finding *finding, const struct transfer_record *transfer,
                 const struct operand_item *pageable, const struct stream_label *stream) {
    const char *library = process_stack(checks->process, transfer->call.stack, NULL)->library;
    bool upload = pageable->mode == ACCESS_READ;
    struct region region = pageable->region;
    region_normalise(&region);
    if (library)
        finding->message = alloc_format("%s copies asynchronously %s pageable memory", library, upload ? "from" : "to");
    else
        finding->message = alloc_format("an asynchronous copy %s %s of pageable memory", upload ? "reads" : "writes",
                                        phrase_size(region_byte_count(&region)).text);
    cite_call(checks, finding, upload ? "read" : "written", &transfer->call, stream);
    finding->citations.items->access = upload ? "read" : "write";
    finding->citations.items->evidence = "api";
    finding->why =
        alloc_string("the driver stages pageable memory through a buffer of its own, so the call may "
                     "block until the stream's earlier work is done. The data is right, but nothing overlaps");
    finding->fix =
        alloc_string(library ? "none is needed, unless the buffer is yours and you count on overlap: then pin it"
                             : "allocate the host buffer with cudaMallocHost, or pin it with cudaHostRegister");
}

static void on_transfer(struct checks *checks, void *state, const struct record *record,
                        const struct order_step *step) {
    (void)state;
    const struct transfer_record *transfer = (const struct transfer_record *)record;
    const struct call *call = &transfer->call;
    const struct operand_item *pageable =
        call->flags & TRANSFER_ASYNC && !(call->flags & TRANSFER_FILL) ? pageable_end(transfer) : NULL;
    if (!pageable)
        return;
    // A library's copies are one note for each direction, wherever it makes them.
    const struct stack *stack = process_stack(checks->process, call->stack, NULL);
    uint64_t key = finding_key("pageable-async-copy", stack->library ? hash_string(0, stack->library) : stack->site,
                               pageable->mode);
    struct finding *finding =
        checks_report(checks, key, FINDING_PAGEABLE_ASYNC_COPY, stack->library ? SEVERITY_NOTE : SEVERITY_WARNING);
    if (finding)
        word(checks, finding, transfer, pageable, step->stream);
    else
        finding = TABLE_FIND(checks->findings->table, key);
    finding->blocked += call->ended - call->began;
}

const struct check copies_check = {.record_types = RECORD_TYPES(RECORD_TRANSFER), .record = on_transfer};
