#include "live/session.h"

#include <poll.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "live/control.h"
#include "live/ring_reader.h"

static const double REVIEW_SECONDS = 0.2;
// The ring cannot wake us, so it is looked at this often: with no process yet, with some, and when they wait for us.
static const double IDLE_SECONDS = 0.1, BUSY_SECONDS = 0.004, LOCKSTEP_SECONDS = 20e-6;
// How long an interrupted program may take to end, and how long a child left behind may take to start CUDA.
static const double INTERRUPT_SECONDS = 3, STRAGGLER_SECONDS = 3;

// With less than this to read we pause: following at the writer's heels would keep taking its cache lines.
enum { PLENTY_BYTES = 192 << 10 };

struct following {
    struct session *session;
    double now, started, interrupted, alone_since, reviewed;
    bool is_over; // nothing more is read, though the backlog may still hold records
    uint32_t flags;
};

static void wait_for_news(struct session *session) {
    struct pollfd sources[] = {{.fd = session->collector.arrivals.signal, .events = POLLIN},
                               {.fd = session->target.signals, .events = POLLIN}};
    double seconds = !session->collector.clients.count ? IDLE_SECONDS
                     : session->lockstep               ? LOCKSTEP_SECONDS
                                                       : BUSY_SECONDS;
    ppoll(sources, COUNT_OF(sources), &(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

// Into a backlog, which is quick to fill, up to a whole ring is read at once.
static size_t read_rings(struct session *session) {
    size_t total = 0;
    while (!backlog_is_full(&session->backlog)) {
        size_t size = collector_read(&session->collector);
        total += size;
        if (!session->backlog.is_open || size < PLENTY_BYTES || total >= RING_CAPACITY)
            break;
    }
    return total;
}

static size_t take_news(struct following *following) {
    struct session *session = following->session;
    target_update(&session->target);
    size_t size = following->is_over ? 0 : read_rings(session);
    following->now = seconds_now();
    if (session->target.interruptions && !following->interrupted)
        following->interrupted = following->now;
    return size;
}

// Traced processes are waited for. Other children that the program left behind get a moment to start CUDA.
static bool all_done(struct following *following) {
    struct session *session = following->session;
    if (!session->target.exited)
        return false;
    collector_end_exited(&session->collector);
    if (session->collector.clients.count || !following->alone_since)
        following->alone_since = following->now;
    return !session->collector.clients.count && (!session->target.has_descendants || following->interrupted ||
                                                 following->now - following->alone_since >= STRAGGLER_SECONDS);
}

static void stop_reading(struct following *following, uint32_t flags) {
    struct session *session = following->session;
    following->is_over = true;
    following->flags = flags;
    if (session->ended)
        session->ended(session->self);
    if (!flags && session->target.has_descendants)
        collector_add_text(&session->collector, RECORD_BLIND_SPOT,
                           "child that outlived the program, and had not used CUDA");
    collector_end_all(&session->collector, flags);
}

static void end_program(struct following *following, uint32_t why) {
    collector_end_exited(&following->session->collector);
    target_kill_all(&following->session->target);
    stop_reading(following, why);
}

static void stop_if_due(struct following *following) {
    struct session *session = following->session;
    bool is_out_of_patience = following->interrupted && following->now - following->interrupted >= INTERRUPT_SECONDS;
    if (is_out_of_patience && session->backlog.disassembler)
        disassembler_stop_waiting(session->backlog.disassembler);
    if (following->is_over)
        return;
    if (all_done(following))
        stop_reading(following, 0);
    else if (session->timeout && following->now - following->started >= session->timeout)
        end_program(following, END_TIMED_OUT);
    else if (is_out_of_patience)
        stop_reading(following, END_INTERRUPTED);
}

// The analysis is in the middle of a record, so this does all but feed it and review its findings.
static void keep_up(void *self) {
    struct following *following = self;
    if (!following->session->backlog.is_feeding || seconds_now() - following->now < BUSY_SECONDS / 2)
        return;
    take_news(following);
    stop_if_due(following);
}

static void follow(struct following *following) {
    struct session *session = following->session;
    while (!following->is_over || session->backlog.bytes) {
        size_t size = take_news(following);
        bool periodic = following->now - following->reviewed >= REVIEW_SECONDS;
        if (periodic)
            following->reviewed = following->now;
        if (periodic && !following->is_over && !backlog_is_full(&session->backlog))
            collector_end_exited(&session->collector);
        size_t fed = backlog_feed(&session->backlog, BUSY_SECONDS);
        if ((size || fed || periodic) && session->review(session->self, periodic) && !following->is_over)
            end_program(following, END_HALTED);
        if (session->lockstep)
            collector_acknowledge(&session->collector);
        stop_if_due(following);
        if (!following->is_over && !session->backlog.bytes && size < (session->lockstep ? 1 : PLENTY_BYTES))
            wait_for_news(session);
    }
}

static void set_meanwhile(struct session *session, struct disassembler_hook hook) {
    if (session->backlog.disassembler)
        disassembler_set_meanwhile(session->backlog.disassembler, hook);
}

static void add_refusal(struct session *session, const char *problem) {
    collector_add_text(&session->collector, RECORD_PROBLEM, problem);
    session->collector.refused = true;
}

static void report_untraced(struct session *session) {
    target_update(&session->target);
    unsigned notices = session->target.notices;
    if (control_failure()) {
        char *problem = alloc_format("processes could not be traced: cannot take their connections: %s",
                                     strerror(control_failure()));
        add_refusal(session, problem);
        free(problem);
    }
    if (notices & notice_bit(NOTICE_UNREACHABLE) || control_refused_descendant())
        add_refusal(session, "a process could not be traced: it ran as another user, or in a sandbox that cuts it off "
                             "from streamsan. Start streamsan as that user, or inside the sandbox");
    if (notices & notice_bit(NOTICE_RIVAL))
        add_refusal(session, "a process could not be traced: it was started with another tool in "
                             "CUDA_INJECTION64_PATH, and CUDA takes only one");
    if (notices & notice_bit(NOTICE_NESTED))
        collector_add_text(&session->collector, RECORD_BLIND_SPOT,
                           "program that ran under a streamsan of its own, which alone reports on it");
}

uint32_t session_follow(struct session *session) {
    struct following following = {session, .started = seconds_now()};
    set_meanwhile(session, (struct disassembler_hook){keep_up, &following});
    follow(&following);
    set_meanwhile(session, (struct disassembler_hook){0});
    backlog_close(&session->backlog);
    report_untraced(session);
    return following.flags | (following.interrupted ? END_INTERRUPTED : 0);
}
