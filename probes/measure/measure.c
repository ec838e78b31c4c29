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
} current;

static ARRAY(CUgraphExec) device_execs;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool measure_is_busy(void) {
    return current.busy;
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
    current = (__typeof__(current)){.launching = true, .busy = true};
    tables_prepare(context);
    current.busy = false;
}

static void borrow_table(CUcontext context, Sanitizer_StreamHandle stream) {
    current.busy = true;
    current.context = context;
    current.table = tables_borrow(context, stream);
    current.busy = false;
}

// A new table is cleared in the stream. By the first node that would be too late for the graph's other branches.
void measure_graph(const Sanitizer_GraphLaunchData *graph) {
    pthread_mutex_lock(&lock);
    ARRAY_EACH (exec, device_execs)
        current.launching &= *exec != graph->graphExec;
    pthread_mutex_unlock(&lock);
    if (current.launching && !current.context && modules_any())
        borrow_table(graph->context, graph->hStream);
}

static struct table *table_for(const Sanitizer_LaunchData *kernel, CUgraphNode node) {
    if (!node && !current.context)
        borrow_table(kernel->context, kernel->hStream);
    return kernel->context == current.context ? current.table : NULL;
}

// The data sticks to the stream, so a patched kernel that is not measured must be handed nothing. Nodes that follow
// each other all get the data of the last, so after one wanted node every node is handed the table.
void measure_kernel(const Sanitizer_LaunchData *kernel, CUgraphNode node) {
    if (current.busy)
        return;
    struct kernel_status status = modules_look_up(kernel->module, kernel->functionName ? kernel->functionName : "");
    status.wanted &= current.launching;
    if (status.patched) {
        struct table *table = status.wanted || current.any_wanted ? table_for(kernel, node) : NULL;
        void *data = table ? table_patch_data(table) : NULL;
        if (sanitizer.set_launch_data(kernel->hLaunch, kernel->function, kernel->hStream, data) || !table)
            status.flags |= ACCESSES_NO_TABLE;
    }
    if (!status.wanted && !(status.patched && node && current.launching))
        return;
    if (!current.measurement)
        current.measurement = NEW(struct measurement);
    current.any_wanted |= status.wanted;
    ARRAY_PUSH(current.measurement->kernels, (struct measured_kernel){(uint64_t)node, kernel->gridId % TAG_LIMIT,
                                                                      .flags = status.flags, .wanted = status.wanted});
}

bool measure_launched(const struct call *call, CUstream stream) {
    if (!current.any_wanted || current.announced)
        return false;
    current.measurement->call = *call;
    current.announced = current.busy = true;
    current.harvested = current.table && table_harvest(current.table, stream);
    current.busy = false;
    return true;
}

// Only now may the results be sent: the launch's own record has to come first.
void measure_exit(void) {
    if (current.table)
        table_give_back(current.table, current.harvested ? current.measurement : NULL);
    if (!current.announced)
        measurement_free(current.measurement);
    else if (!current.harvested)
        results_send(current.measurement, NULL, 0, ACCESSES_NO_TABLE);
    current = (__typeof__(current)){0};
}
