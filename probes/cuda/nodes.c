// Graph nodes that a program makes or edits itself. Each is sent as the work that it would be in a stream.
#include "cuda/work.h"

static void describe(struct api_call *api, const CUgraphNodeParams *node) {
    // Each member's older form, which the typed calls take, is a prefix of the one in the union.
    const void *member = &node->kernel;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        describe_kernel_node(api, member);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        describe_copy_node(api, &node->memcpy.copyParams);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        describe_fill_node(api, member);
        break;
    case CU_GRAPH_NODE_TYPE_HOST:
        describe_host_node(api, member);
        break;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        describe_event(api, RECORD_EVENT_RECORD, 0, HANDLE(node->eventRecord.event));
        break;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        describe_event(api, RECORD_EVENT_WAIT, 0, HANDLE(node->eventWait.event));
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        describe_memory(api, RECORD_STREAM_ALLOC, 0, node->alloc.dptr, node->alloc.bytesize);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        describe_memory(api, RECORD_STREAM_FREE, 0, node->free.dptr, 0);
        break;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        describe_values(api, 0, node->memOp.paramArray, node->memOp.count);
        break;
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        describe_marker(api, RECORD_FOREIGN_WAIT, 0);
        break;
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
        describe_marker(api, RECORD_MARKER, 0);
        break;
    default:
        break;
    }
}

static bool read_node(CUgraphNode handle, CUgraphNodeParams *node) {
    void *member = &node->kernel;
    if (!DRIVER_ASK(node_type, handle, &node->type))
        return false;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return DRIVER_ASK(kernel_node, handle, member);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return DRIVER_ASK(copy_node, handle, &node->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return DRIVER_ASK(fill_node, handle, member);
    case CU_GRAPH_NODE_TYPE_HOST:
        return DRIVER_ASK(host_node, handle, member);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return DRIVER_ASK(record_node, handle, &node->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return DRIVER_ASK(wait_node, handle, &node->eventWait.event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return DRIVER_ASK(alloc_node, handle, member);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return DRIVER_ASK(free_node, handle, &node->free.dptr);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return DRIVER_ASK(values_node, handle, member);
    default:
        return true;
    }
}

// A node that is sent with no work is counted as a blind spot when it runs.
void nodes_describe(struct api_call *api, CUgraphNode node) {
    CUgraphNodeParams parameters = {0};
    if (read_node(node, &parameters))
        describe(api, &parameters);
    work_submit_as_node(api, node, NULL);
}

// The adding calls all start with the result, and the setting calls with the node. Asking the driver what the node
// is now saves a decoder for each.
void add_node(struct api_call *api) {
    nodes_describe(api, **(CUgraphNode **)api->parameters);
}

void set_node(struct api_call *api) {
    nodes_describe(api, *(CUgraphNode *)api->parameters);
}

static void note_child(struct api_call *api, CUgraphNode node, CUgraph original) {
    CUgraph embedded;
    if (DRIVER_ASK(child_graph, node, &embedded) && embedded != original)
        graphs_send_copies(api, embedded, original);
}

void add_child_node(struct api_call *api) {
    const cuGraphAddChildGraphNode_params *p = api->parameters;
    note_child(api, *p->phGraphNode, p->childGraph);
    user_objects_pass_on(api, p->hGraph, p->childGraph, false);
}

static const CUgraphNodeParams *any_node_parameters(const struct api_call *api) {
    return *(const CUgraphNodeParams **)((const char *)api->parameters + api->decoder->detail);
}

static void note_any_node(struct api_call *api, CUgraphNode node) {
    const CUgraphNodeParams *parameters = any_node_parameters(api);
    if (parameters->type == CU_GRAPH_NODE_TYPE_GRAPH)
        note_child(api, node, parameters->graph.graph);
    else if (parameters->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        graphs_note_bodies(node, parameters->conditional.phGraph_out, parameters->conditional.size);
    else
        nodes_describe(api, node);
}

void add_any_node(struct api_call *api) {
    note_any_node(api, **(CUgraphNode **)api->parameters);
}

void set_any_node(struct api_call *api) {
    note_any_node(api, *(CUgraphNode *)api->parameters);
}

// An executable graph cannot be asked about its nodes. These calls all start with it, the node, and one more word.
struct exec_edit {
    CUgraphExec exec;
    CUgraphNode node;
    void *value;
};

static void edit_exec(struct api_call *api, const CUgraphNodeParams *node) {
    const struct exec_edit *edit = api->parameters;
    if (node->type == CU_GRAPH_NODE_TYPE_GRAPH) {
        graphs_send_child_update(api, edit->exec, edit->node, node->graph.graph);
        return;
    }
    describe(api, node);
    work_submit_as_node(api, edit->node, edit->exec);
}

// The row's detail is the size of the struct that the word points to, or 0 if the word is the value itself.
void set_exec_node(struct api_call *api) {
    const struct exec_edit *edit = api->parameters;
    CUgraphNodeParams node = {.type = api->decoder->node_type};
    void *member = node.type == CU_GRAPH_NODE_TYPE_MEMCPY ? (void *)&node.memcpy.copyParams : (void *)&node.kernel;
    if (api->decoder->detail)
        memcpy(member, edit->value, api->decoder->detail);
    else
        memcpy(member, &edit->value, sizeof edit->value);
    edit_exec(api, &node);
}

void set_exec_host_node(struct api_call *api) {
    const struct exec_edit *edit = api->parameters;
    describe_host_node(api, edit->value);
    work_submit_as_node(api, edit->node, edit->exec);
}

void set_any_exec_node(struct api_call *api) {
    edit_exec(api, any_node_parameters(api));
}

void enable_node(struct api_call *api) {
    const cuGraphNodeSetEnabled_params *p = api->parameters;
    struct node_enable_record record = {{.type = RECORD_NODE_ENABLE},
                                        api_site(api, p->isEnabled ? NODE_ENABLED : 0),
                                        HANDLE(p->hGraphExec),
                                        HANDLE(p->hNode)};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}
