// The collector and the control channel, with this program playing the processes.
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "live/collector.h"
#include "live/ring_reader.h"
#include "protocol/control.h"
#include "support/check.h"

enum { NOBODY = 65534, PATIENCE_SECONDS = 60 };
static const uint64_t A_DAY = 86400ULL * 1000000000;

static struct collector collector;
static struct control_address address;
static struct text seen; // each call's letter, '.' for the end of a process and '!' for a problem

static void note(void *unused, const struct record *record) {
    (void)unused;
    if (record->type == RECORD_STREAM)
        text_add(&seen, "%c", (char)record_handle(record));
    else if (record->type == RECORD_PROCESS_END || record->type == RECORD_PROBLEM)
        text_add(&seen, record->type == RECORD_PROBLEM ? "!" : ".");
}

static void open_collector(void) {
    alarm(PATIENCE_SECONDS);
    text_add(&seen, "%s", "");
    assert_true(collector_open(&collector, false, note, NULL));
    assert_true(control_locate(SERVICE_RING, &address));
}

static void close_collector(void) {
    collector_end_all(&collector, 0);
    collector_close(&collector);
    free(text_take(&seen));
}

static int dial(void) {
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(connection, (struct sockaddr *)&address.socket, address.size) == 0)
        return connection;
    close(connection);
    return -1;
}

static bool is_answered(struct control_message message, int descriptor, const void *bytes) {
    int connection = dial(), none;
    void *nothing;
    bool answered = control_send(connection, message, descriptor, bytes) &&
                    control_receive(connection, 0, &message, &none, &nothing);
    close(connection);
    return answered;
}

// The pids are above any that Linux gives, so each process counts as exited when the collector asks.
static struct ring *new_process(void) {
    static int32_t pid = 1 << 23;
    int memory = memfd_create("ring", 0);
    assert_int_equal(ftruncate(memory, sizeof(struct ring)), 0);
    struct ring *ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    ring->version = TRACE_VERSION;
    ring->pid = ++pid;
    assert_true(is_answered((struct control_message){.service = SERVICE_RING}, memory, NULL));
    close(memory);
    return ring;
}

static void call(struct ring *ring, char letter, uint64_t ended) {
    struct handle_record record = {{sizeof record, RECORD_STREAM, 0}, {.began = ended, .ended = ended}, letter};
    memcpy(ring->bytes + ring->written, &record, sizeof record);
    ring->written += sizeof record;
}

TEST(calls_come_by_time_but_a_process_keeps_its_own_order) {
    open_collector();
    struct ring *one = new_process(), *other = new_process();
    call(one, 'b', 20);
    call(one, 'd', 50);
    call(one, 'e', 15);
    call(other, 'a', 10);
    call(other, 'c', 30);
    call(other, 'f', 60);
    assert_true(collector_read(&collector) > 0);
    assert_string_equal(seen.chars, "abcdef");
    close_collector();
}

TEST(a_backlog_holds_later_calls_back_and_they_are_not_acknowledged) {
    enum { CALLS = 3 * RING_PORTION / sizeof(struct handle_record) };
    open_collector();
    struct ring *busy = new_process(), *late = new_process();
    for (uint64_t time = 1; time <= CALLS; time++)
        call(busy, 'a', time);
    call(late, 'z', CALLS + 1);
    collector_read(&collector);
    collector_acknowledge(&collector);
    assert_null(strchr(seen.chars, 'z'));
    assert_int_equal(late->read, late->written);
    assert_int_equal(late->judged, 0);
    assert_int_equal(busy->judged, seen.length * sizeof(struct handle_record));
    while (collector_read(&collector))
        collector_acknowledge(&collector);
    assert_string_equal(seen.chars + CALLS - 1, "az");
    assert_int_equal(late->judged, late->written);
    close_collector();
}

TEST(a_clock_that_is_ahead_delays_a_call_by_one_round_at_most) {
    open_collector();
    struct ring *ahead = new_process();
    call(ahead, 'a', nanoseconds_now() + A_DAY);
    collector_read(&collector);
    assert_string_equal(seen.chars, "a"); // alone
    new_process();
    call(ahead, 'b', nanoseconds_now() + A_DAY);
    collector_read(&collector);
    collector_read(&collector);
    assert_string_equal(seen.chars, "ab");
    close_collector();
}

TEST(the_last_calls_of_processes_that_ended_come_by_time_too) {
    open_collector();
    struct ring *one = new_process(), *other = new_process();
    call(one, 'a', 1);
    call(other, 'b', 2);
    call(one, 'c', 3);
    call(other, 'd', 4);
    collector_end_exited(&collector);
    assert_string_equal(seen.chars, "abc.d.");
    assert_true(one->abandoned && other->abandoned);
    // The session reviews findings, before it acknowledges, only if it hears that something came.
    assert_true(collector_read(&collector) > 0);
    close_collector();
}

TEST(an_overwritten_ring_is_reported_once_and_holds_nobody_up) {
    open_collector();
    struct ring *broken = new_process(), *sound = new_process();
    call(broken, 'a', 1);
    broken->written = UINT64_MAX / 2;
    call(sound, 'b', 2);
    collector_read(&collector);
    collector_read(&collector);
    assert_string_equal(seen.chars, "a!b");
    assert_true(broken->abandoned);
    close_collector();
}

TEST(a_silent_peer_and_one_that_stops_halfway_hold_nobody_up) {
    open_collector();
    int silent = dial(), halfway = dial();
    assert_int_equal(write(halfway, "\0\0\0", 3), 3);
    call(new_process(), 'a', 1);
    collector_read(&collector);
    assert_string_equal(seen.chars, "a");
    close_collector();
    assert_true(read(silent, &(char){0}, 1) <= 0);
    assert_int_equal(dial(), -1);
    close(silent);
    close(halfway);
}

TEST(a_question_that_is_too_long_or_for_no_service_goes_unanswered) {
    static char bytes[CONTROL_QUESTION_MAX + 1];
    open_collector();
    assert_false(control_locate(SERVICE_PROVOKE, &(struct control_address){0}));
    assert_false(is_answered((struct control_message){.service = SERVICE_PROVOKE}, -1, NULL));
    assert_false(is_answered((struct control_message){.service = SERVICE_LIMIT}, -1, NULL));
    assert_false(is_answered((struct control_message){.service = SERVICE_RING, .size = sizeof bytes}, -1, bytes));
    collector_read(&collector);
    assert_string_equal(seen.chars, "");
    close_collector();
}

// Whether a process of one user, at that end of a socket, trusts a peer of the other.
static bool trusts(uid_t own, enum control_end end, uid_t peer) {
    pid_t child = fork(), pid;
    if (child == 0) {
        int ends[2];
        bool ready = seteuid(peer) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && seteuid(0) == 0 &&
                     seteuid(own) == 0;
        _exit(ready ? control_trusts_peer(ends[0], end, &pid) : 2);
    }
    int status;
    waitpid(child, &status, 0);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) < 2);
    return WEXITSTATUS(status);
}

TEST(the_command_must_be_the_probes_user_or_root) {
    if (geteuid() != 0)
        skip();
    assert_true(trusts(NOBODY, CONTROL_PROBE, NOBODY) && trusts(NOBODY, CONTROL_COMMAND, NOBODY));
    assert_true(trusts(NOBODY, CONTROL_PROBE, 0) && trusts(0, CONTROL_COMMAND, NOBODY));
    assert_false(trusts(0, CONTROL_PROBE, NOBODY) || trusts(NOBODY, CONTROL_COMMAND, 0));
    assert_false(trusts(NOBODY, CONTROL_PROBE, NOBODY - 1) || trusts(NOBODY, CONTROL_COMMAND, NOBODY - 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_come_by_time_but_a_process_keeps_its_own_order),
        cmocka_unit_test(a_backlog_holds_later_calls_back_and_they_are_not_acknowledged),
        cmocka_unit_test(a_clock_that_is_ahead_delays_a_call_by_one_round_at_most),
        cmocka_unit_test(the_last_calls_of_processes_that_ended_come_by_time_too),
        cmocka_unit_test(an_overwritten_ring_is_reported_once_and_holds_nobody_up),
        cmocka_unit_test(a_silent_peer_and_one_that_stops_halfway_hold_nobody_up),
        cmocka_unit_test(a_question_that_is_too_long_or_for_no_service_goes_unanswered),
        cmocka_unit_test(the_command_must_be_the_probes_user_or_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
