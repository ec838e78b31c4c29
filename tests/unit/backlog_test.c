// The backlog, alone and in a session whose analysis waits for nvdisasm. This program also plays the traced one.
#include <ftw.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/look_ahead.h"
#include "live/session.h"
#include "protocol/control.h"
#include "protocol/ring.h"
#include "support/check.h"
#include "trace/schema.h"

enum { PATIENCE_SECONDS = 120, CALL_SIZE = 64, FLOOD_CALLS = 3 * RING_CAPACITY / CALL_SIZE, STACK = 5 };

static char *home, scratch[64];
static struct session session;
static struct seen {
    uint64_t calls, ends, ends_with_frames;
    uint32_t process;
    size_t largest_backlog;
    char *listing;
    const char *why_not;
} seen;

static struct machine_code numbered_code(unsigned char number) {
    static unsigned char text[INSTRUCTION_SIZE];
    text[1] = number;
    return (struct machine_code){.target.architecture = 90, .text = {text, sizeof text, sizeof text}};
}

static struct record *code_record(unsigned char number) {
    struct machine_code code = numbered_code(number);
    size_t size;
    void *packed = machine_code_pack(&code, &size);
    struct machine_code_record fixed = {.kernel = number, .count = (uint32_t)size};
    struct record *record = record_create(RECORD_MACHINE_CODE, &fixed, packed, size);
    free(packed);
    return record;
}

static void ask_for(unsigned char number) {
    struct machine_code code = numbered_code(number);
    free(seen.listing);
    seen.listing = disassembler_listing(session.backlog.disassembler, &code, &seen.why_not);
}

// Like the model, it asks for a listing in the middle of a record, and for frames as late as a process's end.
static void analyse(void *unused, const struct record *record) {
    (void)unused;
    if (session.backlog.bytes > seen.largest_backlog)
        seen.largest_backlog = session.backlog.bytes;
    if (record->type == RECORD_MACHINE_CODE) {
        struct record *before = alloc_copy(record, record->size);
        ask_for((unsigned char)((const struct machine_code_record *)record)->kernel);
        assert_memory_equal(record, before, before->size);
        free(before);
    } else if (record->type == RECORD_STREAM) {
        assert_int_equal(record_handle(record), seen.calls++);
    } else if (record->type == RECORD_SWITCH) {
        seen.process = ((const struct text_record *)record)->id;
    } else if (record->type == RECORD_PROCESS_END) {
        struct record *frames = enricher_frames(session.collector.enricher, seen.process, STACK);
        seen.ends++;
        seen.ends_with_frames += frames != NULL;
        free(frames);
    }
}

static void take(void *unused, const struct record *record) {
    if (!backlog_accepts(&session.backlog, record))
        analyse(unused, record);
}

static void take_made(struct record *record) {
    take(NULL, record);
    free(record);
}

static struct record *call_record(uint64_t number, size_t size) {
    struct handle_record *record = alloc_zeroed(size);
    *record = (struct handle_record){{(uint32_t)size, RECORD_STREAM, 0}, .handle = number};
    return &record->head;
}

static bool review(void *unused, bool periodic) {
    (void)unused, (void)periodic;
    assert_false(session.backlog.is_feeding);
    return false;
}

static int open_session(void **state) {
    (void)state;
    alarm(PATIENCE_SECONDS);
    snprintf(scratch, sizeof scratch, "/tmp/backlog_test.XXXXXX");
    session = (struct session){.review = review};
    if (!mkdtemp(scratch) || chdir(scratch) != 0 || !collector_open(&session.collector, false, take, NULL))
        return -1;
    char *stand_in = alloc_format("%s/tests/support/fake_nvdisasm.sh", home);
    setenv(NVDISASM_VARIABLE, stand_in, true);
    free(stand_in);
    setenv("XDG_CACHE_HOME", scratch, true);
    setenv("FAKE_NVDISASM_LOG", "log", true);
    setenv("FAKE_NVDISASM_HOLD", "hold", true);
    struct disassembler_limits patient = disassembler_usual_limits();
    patient.run_seconds = patient.waiting_seconds = PATIENCE_SECONDS;
    session.backlog = (struct backlog){analyse, NULL, disassembler_create_limited(patient), session.collector.enricher,
                                       .bytes_max = BACKLOG_BYTES_MAX};
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int close_session(void **state) {
    (void)state;
    backlog_close(&session.backlog);
    disassembler_free(session.backlog.disassembler);
    collector_close(&session.collector);
    free(seen.listing);
    seen = (struct seen){0};
    return chdir(home) || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void assert_runs(const char *expected) {
    char *log = file_read_text("log");
    assert_string_equal(log ? log : "", expected);
    free(log);
}

static void feed_all(void) {
    while (backlog_feed(&session.backlog, 0))
        continue;
}

TEST(records_wait_from_the_first_machine_code_on_and_keep_their_order) {
    enum { CALLS = 100, LARGER_THAN_A_CHUNK = 3 << 20 };
    take_made(call_record(0, CALL_SIZE));
    assert_int_equal(seen.calls, 1);
    take_made(code_record(1));
    for (uint64_t i = 1; i < CALLS; i++)
        take_made(call_record(i, i % 40 ? CALL_SIZE : LARGER_THAN_A_CHUNK));
    take_made(code_record(2));
    assert_int_equal(seen.calls, 1);
    assert_runs("");
    backlog_feed(&session.backlog, 0);
    assert_in_range(seen.calls, 1, CALLS - 1);
    feed_all();
    assert_int_equal(seen.calls, CALLS);
    assert_runs("SM90 1 2\n");
    backlog_close(&session.backlog);
    take_made(call_record(CALLS, CALL_SIZE));
    assert_int_equal(seen.calls, CALLS + 1);
}

TEST(without_nvdisasm_no_record_waits) {
    setenv(NVDISASM_VARIABLE, "none", true);
    take_made(code_record(1));
    take_made(call_record(0, CALL_SIZE));
    assert_int_equal(seen.calls, 1);
}

TEST(stacks_last_until_the_end_of_their_process_has_been_fed) {
    struct enricher *enricher = session.collector.enricher;
    take_made(code_record(1));
    for (uint32_t process = 1; process <= 2; process++) {
        take(NULL, &(struct text_record){{sizeof(struct text_record), RECORD_SWITCH, 0}, .id = process}.head);
        enricher_take(enricher, process,
                      &(struct stack_record){{sizeof(struct stack_record), RECORD_STACK, 0}, .id = STACK}.head);
        enricher_take(enricher, process,
                      &(struct end_record){.head = {sizeof(struct end_record), RECORD_PROCESS_END, 0}}.head);
    }
    feed_all();
    assert_int_equal(seen.ends_with_frames, 2);
    assert_null(enricher_frames(enricher, 1, STACK));
    assert_null(enricher_frames(enricher, 2, STACK));
}

static struct ring *open_ring(void) {
    struct control_address address;
    struct control_message message = {.service = SERVICE_RING};
    int memory = memfd_create("ring", 0), connection = socket(AF_UNIX, SOCK_STREAM, 0), none;
    void *nothing;
    if (ftruncate(memory, sizeof(struct ring)) != 0 || !control_locate(SERVICE_RING, &address) ||
        connect(connection, (struct sockaddr *)&address.socket, address.size) != 0)
        exit(1);
    struct ring *ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    ring->version = TRACE_VERSION;
    ring->pid = getpid();
    if (!control_send(connection, message, memory, NULL) || !control_receive(connection, 0, &message, &none, &nothing))
        exit(1);
    return ring;
}

// Sends several times what its ring holds, and lets nvdisasm finish after so many calls.
static int play_program(uint64_t release_after) {
    struct ring *ring = open_ring();
    alarm(PATIENCE_SECONDS);
    for (uint64_t i = 1; i <= FLOOD_CALLS; i++) {
        while (ring->written - ring->read == RING_CAPACITY)
            poll(NULL, 0, 1);
        struct handle_record call = {{CALL_SIZE, RECORD_STREAM, 0}, .handle = i - 1};
        memcpy(ring->bytes + ring->written % RING_CAPACITY, &call, sizeof call);
        ring->written += CALL_SIZE;
        if (i == release_after)
            unlink("hold");
    }
    return 0;
}

// It will wait for nvdisasm from the start, and that for the file "hold" to go.
static void hold_analysis(void) {
    fclose(fopen("hold", "w"));
    take_made(code_record(1));
}

static void start(const char *program, const char *option, const char *argument) {
    const char *arguments[] = {program, option, argument, NULL};
    assert_int_equal(target_start(&session.target, (char *const *)arguments, NULL), 0);
}

static void follow_flood(uint64_t release_after) {
    char *count = alloc_format("%llu", (unsigned long long)release_after);
    hold_analysis();
    start("/proc/self/exe", "play", count);
    free(count);
    assert_int_equal(session_follow(&session), 0);
    assert_int_equal(session.target.status, 0);
    assert_non_null(seen.listing);
    assert_int_equal(seen.calls, FLOOD_CALLS);
    assert_int_equal(seen.ends, 1);
    assert_false(session.backlog.is_open);
}

TEST(the_program_runs_on_while_the_analysis_waits) {
    follow_flood(FLOOD_CALLS);
    assert_true(seen.largest_backlog >= 2 * RING_CAPACITY);
}

TEST(a_full_backlog_leaves_records_in_the_ring) {
    session.backlog.bytes_max = RING_CAPACITY / 8;
    follow_flood((RING_CAPACITY + session.backlog.bytes_max / 2) / CALL_SIZE);
    // When the program ends, all that is left in its ring is read.
    assert_true(seen.largest_backlog <= RING_CAPACITY + RING_CAPACITY / 4);
}

// The file that holds nvdisasm back is a link to the program's folder in /proc, so it goes with the program.
TEST(the_time_limit_holds_while_the_analysis_waits) {
    session.timeout = 0.05;
    take_made(code_record(1));
    start("sleep", "--", "120");
    char *folder = alloc_format("/proc/%d", session.target.pid);
    assert_int_equal(symlink(folder, "hold"), 0);
    free(folder);
    assert_int_equal(session_follow(&session), END_TIMED_OUT);
    assert_non_null(seen.listing);
    assert_runs("SM90 1\n");
}

// A signal from one of the program's own processes is not passed on, so the sender is gone when it is read.
static void terminate_from_outside(void) {
    pid_t sender = fork();
    if (!sender)
        _exit(kill(getppid(), SIGTERM));
    assert_int_equal(waitpid(sender, NULL, 0), sender);
}

TEST(a_signal_reaches_the_program_and_ends_the_wait) {
    hold_analysis();
    start("sleep", "--", "120");
    terminate_from_outside();
    assert_int_equal(session_follow(&session), END_INTERRUPTED);
    assert_int_equal(session.target.status, STATUS_SIGNAL_BASE + SIGTERM);
    assert_string_equal(seen.why_not, "the wait for nvdisasm was interrupted");
}

static void write_trace(const char *path, const char *numbers) {
    FILE *file = fopen(path, "w");
    trace_write_header(file, PLAIN_TRACE_VERSION);
    for (; *numbers; numbers++) {
        struct record *record = code_record((unsigned char)*numbers);
        trace_write(file, record);
        free(record);
    }
    assert_int_equal(fclose(file), 0);
}

TEST(saved_traces_are_read_ahead_but_a_pipe_is_not) {
    char one[] = "one", pipe[] = "pipe", other[] = "other", missing[] = "missing";
    write_trace(one, "\1\2");
    write_trace(other, "\2\3");
    assert_int_equal(mkfifo(pipe, S_IRWXU), 0);
    struct look_ahead ahead = {session.backlog.disassembler, (char *[]){one, pipe, missing, other}, 4};
    look_ahead_arrange(&ahead);
    ask_for(1);
    ask_for(3);
    assert_non_null(seen.listing);
    assert_runs("SM90 1 2 3\n");
}

#define IN_SESSION(test) cmocka_unit_test_setup_teardown(test, open_session, close_session)

int main(int count, char **arguments) {
    if (count == 3)
        return play_program(strtoull(arguments[2], NULL, 10));
    home = getcwd(NULL, 0);
    const struct CMUnitTest tests[] = {
        IN_SESSION(records_wait_from_the_first_machine_code_on_and_keep_their_order),
        IN_SESSION(without_nvdisasm_no_record_waits),
        IN_SESSION(stacks_last_until_the_end_of_their_process_has_been_fed),
        IN_SESSION(the_program_runs_on_while_the_analysis_waits),
        IN_SESSION(a_full_backlog_leaves_records_in_the_ring),
        IN_SESSION(the_time_limit_holds_while_the_analysis_waits),
        IN_SESSION(a_signal_reaches_the_program_and_ends_the_wait),
        IN_SESSION(saved_traces_are_read_ahead_but_a_pipe_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
