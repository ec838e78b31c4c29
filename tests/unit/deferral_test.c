// Random programs get the same findings whether their kernels come as PTX or as machine code, which is emulated late
// or never.
#include "support/oracle_check.h"
#include "support/twins.h"

enum { PROGRAMS = 400, BUFFERS = 4, CALM_STREAMS = 3, CALM_STEPS = 40 };

struct outcome {
    char *findings; // a line for each
    size_t errors;
    bool left_some_alone; // not every launch was emulated
};

// By key, and then the gravest first.
static int compare_findings(const void *a, const void *b) {
    const struct finding *x = *(const struct finding *const *)a, *y = *(const struct finding *const *)b;
    return x->key != y->key ? (x->key > y->key) - (x->key < y->key) : (int)y->severity - (int)x->severity;
}

// Of two operations' conflicts, the order of a kernel's accesses picks the one that is shown. That may decide whether a
// race leads or repeats another, and whether it is called a relaunch, so those are left out.
static struct outcome outcome_of_analysis(void) {
    struct outcome outcome = {.left_some_alone = analysis.coverage.kernels_known < analysis.coverage.kernels};
    struct text lines = {0};
    ARRAY(const struct finding *) all = {0};
    HASH_EACH (finding, analysis.findings.table)
        ARRAY_PUSH(all, finding);
    HASH_EACH (repeat, analysis.findings.repeats)
        ARRAY_PUSH(all, repeat);
    if (all.count)
        qsort(all.items, all.count, sizeof(const struct finding *), compare_findings);
    text_add(&lines, "%s", "");
    for (size_t i = 0; i < all.count; i++) {
        const struct finding *finding = all.items[i];
        if (!i || all.items[i - 1]->key != finding->key)
            text_add(&lines, "%s %08x\n", severity_names[finding->severity], finding_id(finding));
        outcome.errors += finding->severity == SEVERITY_ERROR;
    }
    ARRAY_FREE(all);
    outcome.findings = text_take(&lines);
    return outcome;
}

// `run` makes the program of found.seed, in the present form.
static void compare_forms(void (*run)(void), size_t programs) {
    size_t racy = 0, spared = 0;
    use_nvdisasm();
    for (found.seed = 1; found.seed <= programs; found.seed++) {
        struct outcome outcomes[FORM_NEITHER];
        for (form = 0; form < FORM_NEITHER; form++) {
            run();
            outcomes[form] = outcome_of_analysis();
            if (strcmp(outcomes[form].findings, outcomes[FORM_PTX].findings) != 0)
                fail_msg("seed %d: PTX gives\n%sand form %d gives\n%s", (int)found.seed, outcomes[FORM_PTX].findings,
                         form, outcomes[form].findings);
        }
        racy += outcomes[FORM_PTX].errors > 0;
        spared += outcomes[FORM_MACHINE_CODE].left_some_alone;
        for (form = 0; form < FORM_NEITHER; form++)
            free(outcomes[form].findings);
    }
    // Each of these must be common, or the agreement would mean little.
    assert_in_range(racy, programs / 10, programs * 9 / 10);
    assert_in_range(spared, programs / 20, programs);
}

static uint32_t define_twin(const char *name, const char *ptx __attribute__((unused))) {
    return new_twin_of(name, 1);
}

static void run_oracles_program(void) {
    static const unsigned traits[] = {0, TRAIT_FRESH_EVENTS, TRAIT_WAITS_FIRST,
                                      TRAIT_WAITS_FIRST | TRAIT_COUNTERS | TRAIT_OVERLAPPED_CALLS};
    define_kernel = define_twin;
    check_program(traits[found.seed / 2 % COUNT_OF(traits)] | (found.seed % 2 ? TRAIT_HABITS : 0), VIEW_SHARED);
}

TEST(oracles_programs_agree_with_it_in_every_form) {
    compare_forms(run_oracles_program, programs_to_check(PROGRAMS));
}

// A program that mostly keeps to one stream, so that many launches are deferred, while its memory changes hands.
static struct {
    uint64_t streams[CALM_STREAMS], stream, event, flags[2];
    uint32_t fill, copy, copy_after_wait, await_flag, raise_flag;
    struct calm_buffer {
        uint64_t address;
        enum memory_kind kind;
        bool is_freed;
    } buffers[BUFFERS];
} calm;

enum { CALM_BYTES = 2 * BYTES };

static void allocate(struct calm_buffer *made) {
    if (made->kind == MEMORY_POOL)
        script_send(RECORD_STREAM_ALLOC,
                    &(struct memory_record){
                        .call = script_call(0), calm.stream, made->address, CALM_BYTES, .memory = MEMORY_POOL},
                    NULL, 0);
    else
        place(made->kind, made->address, CALM_BYTES, 0);
}

static void free_or_allocate(struct calm_buffer *changed) {
    changed->is_freed = !changed->is_freed;
    if (!changed->is_freed) {
        allocate(changed);
    } else if (changed->kind == MEMORY_POOL) {
        free_in(calm.stream, changed->address);
    } else {
        if (changed->kind != MEMORY_BLOCK && roll(4))
            host_waits(WAIT_CONTEXT, script.context, WAIT_IN_PRACTICE);
        take_away(changed->kind, changed->address, 0);
    }
}

// Nothing tells freed host memory, or a pool's free space, from a number.
static uint64_t some_address(void) {
    const struct calm_buffer *chosen = &calm.buffers[roll(BUFFERS)];
    bool is_gone = chosen->is_freed && (chosen->kind == MEMORY_PINNED || chosen->kind == MEMORY_BLOCK || roll(4));
    return is_gone ? buffer : chosen->address + (uint64_t)roll(2) * BYTES;
}

static void change_stream(bool in_order) {
    uint64_t next = calm.streams[roll(CALM_STREAMS)];
    if (in_order) {
        pair(RECORD_EVENT_RECORD, calm.stream, calm.event);
        pair(RECORD_EVENT_WAIT, next, calm.event);
    }
    calm.stream = next;
}

static void calm_step(void) {
    uint64_t first = some_address(), second = some_address(), flag = calm.flags[roll(2)];
    unsigned choice = roll(32);
    // The history keeps one access for each line, so a spin that is found late would shield a loop's earlier turns too.
    bool loops = found.seed % 2;
    script.line = loops ? 10 + choice : script.line + 1;
    if (choice < 5)
        launch_twin(calm.stream, calm.fill, first, second, 0);
    else if (choice < 10)
        launch_twin(calm.stream, calm.copy, first, second, roll(8) ? 0 : LAUNCH_PROGRAMMATIC);
    else if (choice < 11)
        launch_twin(calm.stream, calm.copy_after_wait, first, second, LAUNCH_PROGRAMMATIC);
    else if (choice < 13)
        launch_twin(calm.stream, roll(2) && !loops ? calm.await_flag : calm.raise_flag, flag, 0, 0);
    else if (choice < 17)
        (roll(2) ? reads : writes)(calm.stream, first, BYTES);
    else if (choice < 22)
        change_stream(roll(2));
    else if (choice < 26)
        free_or_allocate(&calm.buffers[roll(BUFFERS)]);
    else if (choice < 28)
        host_touches(roll(2) ? ACCESS_READ : ACCESS_WRITE, first, 1, 0);
    else if (choice < 31)
        host_waits(WAIT_STREAM, calm.streams[roll(CALM_STREAMS)], roll(3) ? 0 : WAIT_IN_PRACTICE);
    else if (roll(2))
        script_handle(RECORD_FOREIGN_WAIT, calm.stream, 0);
    else
        value(roll(2) ? RECORD_VALUE_WAIT : RECORD_VALUE_WRITE, calm.stream, flag, 1);
}

static void begin_calm_program(void) {
    static const enum memory_kind kinds[] = {MEMORY_DEVICE, MEMORY_PINNED, MEMORY_POOL, MEMORY_BLOCK};
    begin();
    program.random = found.seed;
    calm.stream = calm.streams[0] = one;
    calm.streams[1] = other;
    script.line = 1;
    script.module = "libcudnn.so.9";
    calm.streams[2] = new_stream(STREAM_NON_BLOCKING);
    script.module = NULL;
    script.line = 2;
    calm.event = new_event();
    calm.flags[0] = new_memory(MEMORY_DEVICE, sizeof(int));
    calm.flags[1] = new_memory(MEMORY_PINNED, sizeof(int));
    calm.fill = new_twin("fill");
    calm.copy = new_twin("copy");
    calm.copy_after_wait = new_twin("copy_after_wait");
    calm.await_flag = new_twin("await_flag");
    calm.raise_flag = new_twin("raise_flag");
    for (uint64_t i = 0; i < BUFFERS; i++) {
        calm.buffers[i] = (struct calm_buffer){(2 + i) << 40, .kind = kinds[roll(COUNT_OF(kinds))]};
        if (calm.buffers[i].kind == MEMORY_BLOCK)
            place(MEMORY_DEVICE, calm.buffers[i].address - CALM_BYTES, 3 * (uint64_t)CALM_BYTES, 0);
        allocate(&calm.buffers[i]);
    }
}

static void run_calm_program(void) {
    begin_calm_program();
    for (unsigned steps = 1 + roll(CALM_STEPS); steps; steps--) {
        calm_step();
        if (!analysis_is_consistent(&analysis))
            fail_msg("seed %d: an invariant is broken", (int)found.seed);
    }
    script_end();
}

TEST(so_do_programs_that_mostly_keep_to_one_stream) {
    compare_forms(run_calm_program, programs_to_check(4 * (size_t)PROGRAMS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(oracles_programs_agree_with_it_in_every_form),
        cmocka_unit_test(so_do_programs_that_mostly_keep_to_one_stream),
    };
    return cmocka_run_group_tests(tests, twins_open, twins_close);
}
