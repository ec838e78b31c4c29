// The processes of a host share one model, and their records reach it in time order.
#include <unistd.h>

#include "support/verdict.h"
#include "trace/merge.h"

enum { TRACES = 700, CALLS = 20 };

static void start_on(uint32_t id, const char *host) {
    script_send(RECORD_SWITCH, &(struct text_record){.id = id}, NULL, 0);
    script_send(RECORD_PROCESS, &(struct process_record){.pid = (int32_t)id, .rank = -1}, host, strlen(host) + 1);
}

static void switch_to(uint32_t id) {
    script_send(RECORD_SWITCH, &(struct text_record){.id = id}, NULL, 0);
}

static void write_record(void *file, const struct record *record) {
    trace_write(file, record);
}

// Trace `index` makes a call at each of these times. Some traces overlap in time, and some are on another host.
static uint64_t time_of(size_t index, size_t call) {
    return 1000 + (TRACES - index) * 700 + call * (100 + index % 7 * 50);
}

static const char *host_of(size_t index) {
    return index % 5 ? "host" : "another";
}

static char *write_trace(const char *folder, size_t index) {
    char *path = alloc_format("%s/%zu.trace", folder, index);
    FILE *file = fopen(path, "w");
    trace_write_header(file, PLAIN_TRACE_VERSION);
    script = (struct script){write_record, file, .thread = 1};
    script_send(RECORD_RUN, &(struct text_record){0}, NULL, 0);
    start_on(1, host_of(index));
    for (size_t call = 0; call < CALLS; call++) {
        script.time = time_of(index, call);
        writes(STREAM_HANDLE_LEGACY, 0x1000, BYTES);
    }
    if (index != 3)
        script_end();
    fclose(file);
    return path;
}

static struct {
    const char *host;
    uint64_t time;
    size_t calls, host_changes, turns, ended, latest;
} merged;

static void take_merged(void *self, size_t trace, const struct record *record) {
    (void)self;
    if (!record_has_call(record))
        return;
    if (!merged.host || strcmp(merged.host, host_of(trace)) != 0) {
        merged.host_changes++;
        merged.time = 0;
    }
    assert_true(record_time(record) >= merged.time);
    merged.turns += trace != merged.latest;
    merged.host = host_of(trace);
    merged.time = record_time(record);
    merged.latest = trace;
    merged.calls++;
}

static void end_merged(void *self, size_t trace, const char *problem) {
    (void)self;
    assert_int_equal(problem != NULL, trace == 3);
    merged.ended++;
}

TEST(processes_of_one_host_share_a_model_while_they_last) {
    begin();
    start_on(2, "host");
    assert_int_equal(analysis_model_count(&analysis), 1);
    start_on(3, "another");
    assert_int_equal(analysis_model_count(&analysis), 2);
    script_send(RECORD_PROCESS_END, &(struct end_record){0}, NULL, 0);
    assert_int_equal(analysis_model_count(&analysis), 1);
    script_end();
    assert_int_equal(analysis_model_count(&analysis), 0);
}

TEST(equal_handles_and_addresses_of_two_processes_have_nothing_to_do_with_each_other) {
    begin();
    AT(writes(one, buffer, BYTES));
    script_start_process(2, -1, 0);
    script_handle(RECORD_STREAM, other, STREAM_NON_BLOCKING);
    script.next_address = buffer;
    AT(writes(other, new_memory(MEMORY_DEVICE, BYTES), BYTES));
    host_waits(WAIT_EVERYTHING, 0, 0);
    assert_null(analysis.findings.table);
    script_send(RECORD_PROCESS_END, &(struct end_record){0}, NULL, 0);
    assert_true(analysis_is_consistent(&analysis));
    switch_to(1);
    AT(reads(other, buffer, BYTES));
    EXPECT("error stream-race");
    assert_int_equal(analysis.findings.table->process->pid, 1);
}

TEST(traces_are_read_host_by_host_and_in_time_order) {
    char folder[] = "/tmp/streamsan-merge-XXXXXX", *paths[TRACES];
    assert_non_null(mkdtemp(folder));
    for (size_t i = 0; i < TRACES; i++)
        paths[i] = write_trace(folder, i);
    traces_merge(paths, TRACES, (struct merge_sink){take_merged, .end = end_merged});
    for (size_t i = 0; i < TRACES; i++) {
        unlink(paths[i]);
        free(paths[i]);
    }
    rmdir(folder);
    assert_int_equal(merged.calls, TRACES * CALLS);
    assert_int_equal(merged.ended, TRACES);
    assert_int_equal(merged.host_changes, 2);
    assert_true(merged.turns > TRACES * CALLS / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processes_of_one_host_share_a_model_while_they_last),
        cmocka_unit_test(equal_handles_and_addresses_of_two_processes_have_nothing_to_do_with_each_other),
        cmocka_unit_test(traces_are_read_host_by_host_and_in_time_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
