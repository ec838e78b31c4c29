#include "kernel/sass/disassembler.h"

#include <sched.h>

#include "base/clock.h"
#include "kernel/sass/disassembler/search.h"
#include "kernel/sass/disassembler/workers.h"

enum { PROCESSES_MAX = 8 };
static const double MEANWHILE_SECONDS = 0.004;

struct disassembler {
    struct disassembler_limits limits;
    struct nvdisasm_search search;
    struct listing_cache *cache; // from the first request on
    struct workers *workers;
    struct disassembler_hook meanwhile, first_miss;
    double created, waited;
    bool has_missed, stopped_waiting;
};

// Half the processors are left to the program.
static unsigned processes_at_once(void) {
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0)
        return PROCESSES_MAX; // there are more than the set can hold
    unsigned half = (unsigned)CPU_COUNT(&usable) / 2;
    return half > PROCESSES_MAX ? PROCESSES_MAX : half ? half : 1;
}

// A run gets some ten times what it needs on an idle machine, as it has low priority.
struct disassembler_limits disassembler_usual_limits(void) {
    return (struct disassembler_limits){.processes = processes_at_once(),
                                        .run_seconds = 20,
                                        .run_seconds_per_instruction = 300e-6,
                                        .waiting_seconds = 60,
                                        .code_bytes = 128 << 20,
                                        .listing_bytes = 128 << 20,
                                        .cache_bytes = 256 << 20};
}

struct disassembler *disassembler_create_limited(struct disassembler_limits limits) {
    struct disassembler *disassembler = NEW(struct disassembler);
    *disassembler = (struct disassembler){limits, .workers = workers_create(limits), .created = seconds_now()};
    return disassembler;
}

struct disassembler *disassembler_create(void) {
    return disassembler_create_limited(disassembler_usual_limits());
}

void disassembler_free(struct disassembler *disassembler) {
    if (!disassembler)
        return;
    workers_free(disassembler->workers);
    listing_cache_close(disassembler->cache);
    nvdisasm_search_free(&disassembler->search);
    free(disassembler);
}

void disassembler_look_near(struct disassembler *disassembler, const char *path) {
    nvdisasm_search_add_neighbour(&disassembler->search, path);
}

const char *disassembler_path(struct disassembler *disassembler) {
    return nvdisasm_search_result(&disassembler->search);
}

bool disassembler_is_present(struct disassembler *disassembler) {
    return disassembler_path(disassembler);
}

void disassembler_expect(struct disassembler *disassembler, const void *packed, size_t size) {
    struct machine_code code;
    if (!machine_code_unpack(packed, size, &code))
        return;
    struct kernel_text *text = kernel_text_of(&code);
    workers_expect(disassembler->workers, text);
    free(text);
    machine_code_free(&code);
}

static void call_hook(struct disassembler_hook hook) {
    if (hook.call)
        hook.call(hook.self);
}

static const char *why_not_wait(const struct disassembler *disassembler) {
    if (disassembler->stopped_waiting)
        return "the wait for nvdisasm was interrupted";
    double budget = disassembler->limits.waiting_seconds + (seconds_now() - disassembler->created) / 2;
    return disassembler->waited >= budget ? "the time allowed for nvdisasm is spent" : NULL;
}

static struct outcome await_listing(struct disassembler *disassembler, const struct kernel_text *text) {
    if (!disassembler->has_missed) {
        disassembler->has_missed = true;
        call_hook(disassembler->first_miss);
    }
    struct job *job = workers_want(disassembler->workers, text);
    struct outcome outcome = workers_collect(disassembler->workers, job, 0);
    while (!outcome.listing && !outcome.why_not) {
        if ((outcome.why_not = why_not_wait(disassembler)))
            break;
        double began = seconds_now();
        if (!workers_start(disassembler->workers, disassembler->search.found, disassembler->cache))
            return (struct outcome){.why_not = NVDISASM_NOT_STARTED};
        call_hook(disassembler->meanwhile);
        outcome = workers_collect(disassembler->workers, job, MEANWHILE_SECONDS);
        disassembler->waited += seconds_now() - began;
    }
    return outcome;
}

char *disassembler_listing(struct disassembler *disassembler, const struct machine_code *code, const char **why_not) {
    if (!disassembler_is_present(disassembler)) {
        *why_not = "no nvdisasm was found";
        return NULL;
    }
    if (!code->text.count || code->text.count % INSTRUCTION_SIZE) {
        *why_not = "its machine code is damaged";
        return NULL;
    }
    if (!disassembler->cache)
        disassembler->cache = listing_cache_open(disassembler->search.found, disassembler->limits.cache_bytes);
    struct kernel_text *text = kernel_text_of(code);
    struct outcome outcome = {.listing = listing_cache_load(disassembler->cache, text)};
    if (outcome.listing)
        workers_forget(disassembler->workers, text);
    else
        outcome = await_listing(disassembler, text);
    free(text);
    *why_not = outcome.why_not;
    return outcome.listing;
}

void disassembler_stop_waiting(struct disassembler *disassembler) {
    disassembler->stopped_waiting = true;
}

void disassembler_on_first_miss(struct disassembler *disassembler, struct disassembler_hook hook) {
    disassembler->first_miss = hook;
}

void disassembler_set_meanwhile(struct disassembler *disassembler, struct disassembler_hook meanwhile) {
    disassembler->meanwhile = meanwhile;
}

void disassembler_let_others_run(struct disassembler *disassembler) {
    if (disassembler)
        call_hook(disassembler->meanwhile);
}
