// The hazards of launching a graph again that are not races on its buffers.
#include "checks/wording.h"

static const struct {
    const char *earlier, *later, *message, *why, *fix;
} words[] = {
    [HAZARD_UNFREED_MEMORY] = {"launched", "launched again, and refused,",
                               "a graph is launched again while memory from its last launch is unfreed",
                               "an allocation node has one fixed address, so the driver refuses the launch",
                               "free the memory before each relaunch, add a free node, or instantiate with "
                               "cudaGraphInstantiateFlagAutoFreeOnLaunch"},
    [HAZARD_FREE_PENDING] = {"freed", "launched again",
                             "a graph is launched again before the free of its last launch's memory has run",
                             "an allocation node has one fixed address, and nothing promises that the launch waits for "
                             "the memory's last users",
                             "record an event after the free, and make the launch's stream wait for it"},
    [HAZARD_TAIL_RELAUNCH] =
        {"launched", "launched again",
         "a graph whose kernel tail-launches a device graph is launched again before it is known to have finished",
         "this is legal by NVIDIA's programming guide and runs correctly on driver 580, but has hung on driver 530",
         "if you must support such drivers, synchronise the stream between the launches"},
    [HAZARD_LAUNCH_BESIDE_LAUNCHER] =
        {"its launcher launched", "launched from the host",
         "a device-launchable graph is launched from the host while a kernel may be launching it too",
         "CUDA orders the host's launches of one graph, but a launch from both sides at once is undefined",
         "put the two launches in one stream, or make one wait for the other"},
    [HAZARD_UPDATE_BESIDE_LAUNCHER] =
        {"its launcher launched", "updated", "a device-launchable graph is updated while a kernel may be launching it",
         "a launch from the device during an update is undefined",
         "synchronise the launcher's stream before the update, and upload the graph again after it"},
};

static void report(struct checks *checks, void *state, const struct graph_hazard *hazard) {
    (void)state;
    const struct stream_call *earlier = hazard->launcher_is_later ? &hazard->later : &hazard->earlier;
    const struct stream_call *later = hazard->launcher_is_later ? &hazard->earlier : &hazard->later;
    uint64_t key =
        key_of_sites(checks, "graph-relaunch", site_with_word(site_of_call(checks, &earlier->call), hazard->kind),
                     site_of_call(checks, &later->call));
    enum severity severity =
        hazard->kind == HAZARD_TAIL_RELAUNCH || hazard->kind == HAZARD_FREE_PENDING ? SEVERITY_WARNING : SEVERITY_ERROR;
    struct finding *finding = checks_report(checks, key, FINDING_GRAPH_RELAUNCH, severity);
    if (!finding)
        return;
    cite_call(checks, finding, words[hazard->kind].earlier, &earlier->call, &earlier->stream);
    cite_call(checks, finding, words[hazard->kind].later, &later->call, &later->stream);
    finding->primary = 1;
    if (hazard->allocation) {
        struct text memory = {0};
        cite_call(checks, finding, "allocated in the graph", &hazard->allocation->call, NULL);
        add_allocation(checks, finding, &memory, hazard->allocation);
        finding->memory = text_take(&memory);
    }
    finding->message = alloc_format("%s%s", words[hazard->kind].message,
                                    hazard->kind == HAZARD_TAIL_RELAUNCH ? " (legal, and fine on driver 580)" : "");
    finding->why = alloc_string(words[hazard->kind].why);
    finding->fix = alloc_string(words[hazard->kind].fix);
}

const struct check graphs_check = {.graph_hazard = report};
