#include "measure/measure.h"

#include <pthread.h>

#include "measure/modules.h"
#include "measure/tables.h"

static __thread struct {
    bool launching, busy;
    bool any_wanted, announced, harvested;
    CUcontext context; // set once a table has been asked for
    struct table *table;
    struct measurement *measurement;
} hand;

static ARRAY(CUgraphExec) device_execs;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool measure_is_busy(void) {
    return hand.busy;
}

void measure_note_exec(const Sanitizer_GraphExecData *exec, bool exists) {
    pthread_mutex_lock(&lock);
    for (size_t i = device_execs.count; i-- > 0;)
        if (device_execs.items[i] == exec->graphExec)
            ARRAY_SWAP_OUT(device_execs, i);
    if (exists && exec->isDeviceLaunch)
        ARRAY_PUSH(device_execs, exec->graphExec);
    pthread_mutex_unlock(&lock);
}

void measure_enter(CUcontext context) {
    hand = (__typeof__(hand)){.launching = true, .busy = true};
    tables_prepare(context);
    hand.busy = false;
}

static void borrow_table(CUcontext context, Sanitizer_StreamHandle stream) {
    hand.busy = true;
    hand.context = context;
    hand.table = tables_borrow(context, stream);
    hand.busy = false;
}

// A new table is cleared in the stream. By the first node that would be too late for the graph's other branches.
void measure_graph(const Sanitizer_GraphLaunchData *graph) {
    pthread_mutex_lock(&lock);
    ARRAY_EACH (exec, device_execs)
        hand.launching &= *exec != graph->graphExec;
    pthread_mutex_unlock(&lock);
    if (hand.launching && !hand.context && modules_any())
        borrow_table(graph->context, graph->hStream);
}

static struct table *table_for(const Sanitizer_LaunchData *kernel, CUgraphNode node) {
    if (!node && !hand.context)
        borrow_table(kernel->context, kernel->hStream);
    return kernel->context == hand.context ? hand.table : NULL;
}

// The data sticks to the stream, so a patched kernel that is not measured must be handed nothing. Nodes that follow
// each other all get the data of the last, so after one wanted node every node is handed the table.
void measure_kernel(const Sanitizer_LaunchData *kernel, CUgraphNode node) {
    if (hand.busy)
        return;
    struct kernel_standing standing = modules_look_up(kernel->module, kernel->functionName ? kernel->functionName : "");
    standing.wanted &= hand.launching;
    if (standing.patched) {
        struct table *table = standing.wanted || hand.any_wanted ? table_for(kernel, node) : NULL;
        void *data = table ? table_patch_data(table) : NULL;
        if (sanitizer.set_launch_data(kernel->hLaunch, kernel->function, kernel->hStream, data) || !table)
            standing.flags |= ACCESSES_NO_TABLE;
    }
    if (!standing.wanted && !(standing.patched && node && hand.launching))
        return;
    if (!hand.measurement)
        hand.measurement = NEW(struct measurement);
    hand.any_wanted |= standing.wanted;
    ARRAY_PUSH(hand.measurement->kernels, (struct measured_kernel){(uint64_t)node, kernel->gridId % TAG_LIMIT,
                                                                   .flags = standing.flags, .wanted = standing.wanted});
}

bool measure_launched(const struct call *call, CUstream stream) {
    if (!hand.any_wanted || hand.announced)
        return false;
    hand.measurement->call = *call;
    hand.announced = hand.busy = true;
    hand.harvested = hand.table && table_harvest(hand.table, stream);
    hand.busy = false;
    return true;
}

// Only now may the results be sent: the launch's own record has to come first.
void measure_exit(void) {
    if (hand.table)
        table_give_back(hand.table, hand.harvested ? hand.measurement : NULL);
    if (!hand.announced)
        measurement_free(hand.measurement);
    else if (!hand.harvested)
        results_send(hand.measurement, NULL, 0, ACCESSES_NO_TABLE);
    hand = (__typeof__(hand)){0};
}
