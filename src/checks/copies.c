// Asynchronous copies of pageable memory, which may block the host.
#include "checks/wording.h"
#include "trace/schema.h"

struct copies {
    bool in_nodes; // some graph has one
};

// Copies between host buffers always block, whatever their memory.
static const struct operand_item *pageable_end(const struct transfer_record *transfer) {
    const struct operand_item *operands = RECORD_ITEMS(transfer);
    for (uint32_t i = 0; !(transfer->call.flags & TRANSFER_FILL) && i + 1 < transfer->count; i += 2) {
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

static const char *why_of(const struct transfer_record *transfer, bool upload, bool in_graph) {
    if (in_graph)
        return "the driver stages pageable memory through a buffer of its own, so each launch of the graph may block "
               "until the copy is done";
    if (upload && transfer->call.flags & TRANSFER_BATCH)
        return "the call may block until the stream's earlier work is done, but CUDA promises only that the source is "
               "read in stream order. It must stay as it is until the copy has run";
    return "the driver stages pageable memory through a buffer of its own, so the call may block until the stream's "
           "earlier work is done. The data is right, but nothing overlaps";
}

static void word(struct checks *checks, struct finding *finding, const struct transfer_record *transfer,
                 const struct operand_item *pageable, const struct stream_label *stream, const struct call *launch) {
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
    if (launch)
        cite_call(checks, finding, "its graph launched", launch, stream);
    finding->needs_no_fix = library;
    finding->why = alloc_string(why_of(transfer, upload, launch));
    finding->fix =
        alloc_string(library ? "none is needed, unless the buffer is yours and you count on overlap: then pin it"
                             : "allocate the host buffer with cudaMallocHost, or pin it with cudaHostRegister");
}

// `launch` is NULL unless the copy is a graph's node. Returns NULL if it is no finding.
static struct finding *report(struct checks *checks, const struct transfer_record *transfer,
                              const struct stream_label *stream, const struct call *launch) {
    const struct call *call = &transfer->call;
    const struct operand_item *pageable = pageable_end(transfer);
    if (!pageable)
        return NULL;
    // A library's copies are one note for each direction, wherever it makes them.
    const struct stack *stack = process_stack(checks->process, call->stack, NULL);
    uint64_t key = key_of_sites(checks, "pageable-async-copy",
                                stack->library ? site_of_word(hash_string(0, stack->library)) : stack->site,
                                site_of_word(pageable->mode));
    struct finding *finding =
        checks_report(checks, key, FINDING_PAGEABLE_ASYNC_COPY, stack->library ? SEVERITY_NOTE : SEVERITY_WARNING);
    if (finding)
        word(checks, finding, transfer, pageable, stream, launch);
    return finding ? finding : TABLE_FIND(checks->findings->table, key);
}

// The time that a launch took goes to its first such copy.
static struct finding *report_nodes(struct checks *checks, const struct order_step *step, const struct call *launch) {
    struct finding *first = NULL;
    for (const struct exec_node *node = step->exec->nodes; node < step->exec->nodes + step->exec->node_count; node++) {
        const struct record *work = node->disabled ? NULL : exec_node_first_work(node);
        struct finding *finding = work && work->type == RECORD_TRANSFER
                                      ? report(checks, (const struct transfer_record *)work, step->stream, launch)
                                      : NULL;
        first = first ? first : finding;
    }
    return first;
}

static void on_record(struct checks *checks, void *self, const struct record *record, const struct order_step *step) {
    struct copies *state = self;
    const struct call *call = record_call(record);
    struct finding *finding = NULL;
    if (record->type == RECORD_NODE) {
        NODE_WORK_EACH (work, (const struct node_record *)record)
            state->in_nodes |= work->type == RECORD_TRANSFER && pageable_end((const struct transfer_record *)work);
    } else if (record->type == RECORD_GRAPH_LAUNCH) {
        finding = state->in_nodes && step->exec && step->stream ? report_nodes(checks, step, call) : NULL;
    } else if (call->flags & TRANSFER_ASYNC) {
        finding = report(checks, (const struct transfer_record *)record, step->stream, NULL);
    }
    if (finding)
        finding->blocked += call->ended - call->began;
}

const struct check copies_check = {sizeof(struct copies),
                                   .record_types = RECORD_TYPES(RECORD_TRANSFER, RECORD_NODE, RECORD_GRAPH_LAUNCH),
                                   .record = on_record};
