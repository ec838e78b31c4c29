// Whole graphs. A graph's shape is asked of the driver when it is instantiated, so it is right however it was made.
#include <pthread.h>

#include "base/array.h"
#include "base/table.h"
#include "cuda/work.h"

typedef ARRAY(CUgraphNode) node_list;
typedef ARRAY(CUgraph) graph_list;
typedef ARRAY(struct node_copy_item) copy_list;

// The driver has no query for a conditional node's bodies.
static struct conditional {
    CUgraphNode node;
    graph_list bodies;
    UT_hash_handle hh;
} * conditionals;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void graphs_note_bodies(CUgraphNode node, const CUgraph *bodies, size_t count) {
    pthread_mutex_lock(&lock);
    struct conditional *conditional = TABLE_FIND(conditionals, node);
    if (!conditional) {
        conditional = NEW(struct conditional);
        conditional->node = node;
        TABLE_ADD(conditionals, node, conditional);
    }
    conditional->bodies.count = 0;
    for (size_t i = 0; bodies && i < count; i++)
        ARRAY_PUSH(conditional->bodies, bodies[i]);
    pthread_mutex_unlock(&lock);
}

static CUgraphNodeType type_of(CUgraphNode node) {
    CUgraphNodeType type;
    return DRIVER_ASK(node_type, node, &type) ? type : CU_GRAPH_NODE_TYPE_KERNEL;
}

static graph_list nested_graphs(CUgraphNode node, CUgraphNodeType type) {
    graph_list graphs = {0};
    CUgraph child;
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && DRIVER_ASK(child_graph, node, &child))
        ARRAY_PUSH(graphs, child);
    if (type != CU_GRAPH_NODE_TYPE_CONDITIONAL)
        return graphs;
    pthread_mutex_lock(&lock);
    struct conditional *conditional = TABLE_FIND(conditionals, node);
    if (conditional)
        ARRAY_EACH (body, conditional->bodies)
            ARRAY_PUSH(graphs, *body);
    pthread_mutex_unlock(&lock);
    return graphs;
}

static node_list nodes_of(CUgraph graph) {
    node_list nodes = {0};
    size_t count = 0;
    if (!DRIVER_ASK(graph_nodes, graph, NULL, &count) || !count)
        return nodes;
    ARRAY_RESERVE(nodes, count);
    nodes.count = DRIVER_ASK(graph_nodes, graph, nodes.items, &count) ? count : 0;
    return nodes;
}

static void send_list(struct api_call *api, enum record_type type, const void *items, size_t count, size_t size) {
    struct list_record record = {{.type = type}, api_site(api, 0), (uint32_t)count, 0};
    if (count)
        streamsan_emit(&record.head, sizeof record, items, count * size);
}

// The driver pairs the nodes of an explicit clone. A child graph's copy keeps the order of the original.
void graphs_send_copies(struct api_call *api, CUgraph copy, CUgraph original) {
    node_list originals = nodes_of(original), copies = nodes_of(copy);
    copy_list pairs = {0};
    for (size_t i = 0; i < originals.count && i < copies.count; i++) {
        CUgraphNode from = originals.items[i], to;
        CUgraph from_child, to_child;
        if (!DRIVER_ASK(node_in_clone, &to, from, copy))
            to = copies.items[i];
        ARRAY_PUSH(pairs, (struct node_copy_item){HANDLE(to), HANDLE(from)});
        if (type_of(from) == CU_GRAPH_NODE_TYPE_GRAPH && DRIVER_ASK(child_graph, from, &from_child) &&
            DRIVER_ASK(child_graph, to, &to_child))
            graphs_send_copies(api, to_child, from_child);
    }
    send_list(api, RECORD_NODE_COPIES, pairs.items, pairs.count, sizeof *pairs.items);
    ARRAY_FREE(pairs);
    ARRAY_FREE(originals);
    ARRAY_FREE(copies);
}

void clone_graph(struct api_call *api) {
    const cuGraphClone_params *p = api->parameters;
    graphs_send_copies(api, *p->phGraphClone, p->originalGraph);
    user_objects_pass_on(api, *p->phGraphClone, p->originalGraph, false);
}

static void send_ends(struct api_call *api, CUgraph graph) {
    node_list nodes = nodes_of(graph);
    ARRAY_EACH (node, nodes) {
        graph_list nested = nested_graphs(*node, type_of(*node));
        ARRAY_EACH (inner, nested)
            send_ends(api, *inner);
        ARRAY_FREE(nested);
    }
    send_list(api, RECORD_NODES_END, nodes.items, nodes.count, sizeof *nodes.items);
    ARRAY_FREE(nodes);
}

void enter_destroy_graph(struct api_call *api) {
    CUgraph graph = ((const cuGraphDestroy_params *)api->parameters)->hGraph;
    if (graph)
        send_ends(api, graph);
    user_objects_drop(graph);
}

struct shape {
    ARRAY(struct shape_item) items;
    uint32_t node_count;
};

// A node that nests graphs becomes two, which open and close it.
struct placed {
    CUgraphNode node;
    uint32_t first, last;
    UT_hash_handle hh;
};

static uint32_t add_shape_node(struct shape *shape, CUgraphNode node, uint32_t flags) {
    ARRAY_PUSH(shape->items, (struct shape_item){HANDLE(node), flags, SHAPE_NODE});
    return shape->node_count++;
}

static void add_edge(struct shape *shape, uint32_t from, uint32_t to, enum shape_kind kind) {
    ARRAY_PUSH(shape->items, (struct shape_item){from, to, kind});
}

static void add_graph(struct shape *shape, CUgraph graph, uint32_t flags);

// A conditional's bodies exclude each other, which running them one after another also expresses.
static void place_node(struct shape *shape, struct placed *placed, uint32_t flags) {
    CUgraphNodeType type = type_of(placed->node);
    graph_list nested = nested_graphs(placed->node, type);
    bool no_work = nested.count || type == CU_GRAPH_NODE_TYPE_EMPTY;
    placed->first = placed->last = add_shape_node(shape, placed->node, flags | (no_work ? NODE_NO_WORK : 0));
    ARRAY_EACH (inner, nested) {
        uint32_t opening = placed->last;
        add_graph(shape, *inner, flags | (type == CU_GRAPH_NODE_TYPE_CONDITIONAL ? NODE_CONDITIONAL : 0));
        placed->last = add_shape_node(shape, NULL, NODE_NO_WORK);
        add_edge(shape, opening, placed->last, SHAPE_EDGE);
        for (uint32_t between = opening + 1; between < placed->last; between++) {
            add_edge(shape, opening, between, SHAPE_EDGE);
            add_edge(shape, between, placed->last, SHAPE_EDGE);
        }
    }
    ARRAY_FREE(nested);
}

static bool add_edges(struct shape *shape, CUgraph graph, struct placed *table) {
    size_t count = 0;
    if (!DRIVER_ASK(graph_edges, graph, NULL, NULL, NULL, &count))
        return false;
    CUgraphNode *from = alloc_zeroed(count * sizeof *from), *to = alloc_zeroed(count * sizeof *to);
    CUgraphEdgeData *data = alloc_zeroed(count * sizeof *data);
    bool known = !count || DRIVER_ASK(graph_edges, graph, from, to, data, &count);
    for (size_t i = 0; known && i < count; i++) {
        const struct placed *source = TABLE_FIND(table, from[i]), *target = TABLE_FIND(table, to[i]);
        bool early = data[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
        if (!early && data[i].from_port != CU_GRAPH_KERNEL_NODE_PORT_DEFAULT)
            blind_spot("graph edge that fires before its kernel ends, taken as firing after");
        if (source && target)
            add_edge(shape, source->last, target->first, early ? SHAPE_PROGRAMMATIC_EDGE : SHAPE_EDGE);
    }
    free(from);
    free(to);
    free(data);
    return known;
}

static void add_graph(struct shape *shape, CUgraph graph, uint32_t flags) {
    node_list nodes = nodes_of(graph);
    struct placed *places = alloc_zeroed(nodes.count * sizeof *places), *table = NULL;
    for (size_t i = 0; i < nodes.count; i++) {
        struct placed *placed = &places[i];
        placed->node = nodes.items[i];
        place_node(shape, placed, flags);
        TABLE_ADD(table, node, placed);
    }
    // A chain cannot cause a false error, as missing edges would.
    if (!add_edges(shape, graph, table)) {
        blind_spot("graph whose edges could not be read");
        for (size_t i = 1; i < nodes.count; i++)
            add_edge(shape, places[i - 1].last, places[i].first, SHAPE_EDGE);
    }
    HASH_CLEAR(hh, table);
    free(places);
    ARRAY_FREE(nodes);
}

static void send_exec(struct api_call *api, CUgraphExec exec, CUgraph graph, CUgraphNode child, uint32_t flags) {
    struct shape shape = {0};
    add_graph(&shape, graph, 0);
    struct exec_record record = {{.type = RECORD_EXEC},
                                 api_site(api, flags),
                                 HANDLE(exec),
                                 HANDLE(graph),
                                 HANDLE(child),
                                 (uint32_t)shape.items.count,
                                 0};
    streamsan_emit(&record.head, sizeof record, shape.items.items, shape.items.count * sizeof *shape.items.items);
    ARRAY_FREE(shape.items);
    if (child)
        user_objects_drop(exec);
    else
        user_objects_pass_on(api, exec, graph, true);
}

// The instantiating calls all start with the result and the graph.
static void instantiate(struct api_call *api, uint64_t flags) {
    const cuGraphInstantiateWithFlags_params *p = api->parameters;
    send_exec(api, *p->phGraphExec, p->hGraph, NULL,
              (flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH ? EXEC_AUTO_FREE : 0) |
                  (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH ? EXEC_DEVICE_LAUNCH : 0));
}

void instantiate_graph(struct api_call *api) {
    const cuGraphInstantiateWithFlags_params *p = api->parameters;
    instantiate(api, api->decoder->flags & HAS_FLAGS ? p->flags : 0);
}

void instantiate_with_parameters(struct api_call *api) {
    const cuGraphInstantiateWithParams_params *p = api->parameters;
    instantiate(api, p->instantiateParams->flags);
    if (p->instantiateParams->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) {
        uint64_t stream = api_stream_handle(api, p->instantiateParams->hUploadStream);
        describe_marker(api, RECORD_MARKER, stream);
        work_submit(api, stream);
    }
}

void update_exec(struct api_call *api) {
    const cuGraphExecUpdate_v2_params *p = api->parameters;
    send_exec(api, p->hGraphExec, p->hGraph, NULL, EXEC_UPDATE);
}

void graphs_send_child_update(struct api_call *api, CUgraphExec exec, CUgraphNode node, CUgraph child) {
    send_exec(api, exec, child, node, EXEC_UPDATE);
}

// The driver refuses a relaunch that meets unfreed graph memory; that is a finding, so the refusal is sent too.
void launch_graph(struct api_call *api) {
    if (api->result != CUDA_SUCCESS && api->result != CUDA_ERROR_INVALID_VALUE)
        return;
    uint64_t stream = api_stream(api);
    uint32_t flags = api->result == CUDA_SUCCESS ? work_measured(api, stream) : GRAPH_LAUNCH_REFUSED;
    struct pair_record *record = work_add(api, RECORD_GRAPH_LAUNCH, sizeof *record, stream, flags);
    record->object = *(uint64_t *)api->parameters;
    if (api->result == CUDA_SUCCESS)
        user_objects_note_launch(api, *(CUgraphExec *)api->parameters, stream);
    work_submit(api, stream);
}
