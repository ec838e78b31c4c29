#include "live/session.h"

#include <poll.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "live/control.h"

static const double REVIEW_SECONDS = 0.2;
// The ring cannot wake us, so it is looked at this often: with no process yet, with some, and when they wait for us.
static const double IDLE_SECONDS = 0.1, BUSY_SECONDS = 0.004, LOCKSTEP_SECONDS = 20e-6;
// How long an interrupted program may take to end, and how long a child left behind may take to start CUDA.
static const double INTERRUPT_SECONDS = 3, STRAGGLER_SECONDS = 3;

// With less than this to read we pause: following at the writer's heels would keep taking its cache lines.
enum { BACKLOG_BYTES = 192 << 10 };

struct moments {
    double now, started, interrupted, alone_since, reviewed;
};

static void wait_for_news(struct session *session) {
    struct pollfd sources[] = {{.fd = session->collector.arrivals.signal, .events = POLLIN},
                               {.fd = session->target.signals, .events = POLLIN}};
    double seconds = !session->collector.clients.count ? IDLE_SECONDS
                     : session->lockstep               ? LOCKSTEP_SECONDS
                                                       : BUSY_SECONDS;
    ppoll(sources, COUNT_OF(sources), &(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

// Traced processes are waited for. Other children that the program left behind get a moment to start CUDA.
static bool all_done(struct session *session, struct moments *moments) {
    if (!session->target.exited)
        return false;
    collector_end_exited(&session->collector);
    if (session->collector.clients.count || !moments->alone_since)
        moments->alone_since = moments->now;
    return !session->collector.clients.count && (!session->target.has_descendants || moments->interrupted ||
                                                 moments->now - moments->alone_since >= STRAGGLER_SECONDS);
}

static uint32_t end_program(struct session *session, uint32_t why) {
    collector_end_exited(&session->collector);
    target_kill_all(&session->target);
    return why;
}

static uint32_t follow(struct session *session, struct moments *moments) {
    for (;;) {
        target_update(&session->target);
        size_t size = collector_read(&session->collector);
        moments->now = seconds_now();
        bool periodic = moments->now - moments->reviewed >= REVIEW_SECONDS;
        if (periodic) {
            moments->reviewed = moments->now;
            collector_end_exited(&session->collector);
        }
        if ((size || periodic) && session->review(session->self, periodic))
            return end_program(session, END_HALTED);
        if (session->lockstep)
            collector_acknowledge(&session->collector);
        if (session->target.interruptions && !moments->interrupted)
            moments->interrupted = moments->now;
        if (all_done(session, moments))
            return 0;
        if (session->timeout && moments->now - moments->started >= session->timeout)
            return end_program(session, END_TIMED_OUT);
        if (moments->interrupted && moments->now - moments->interrupted >= INTERRUPT_SECONDS)
            return END_INTERRUPTED;
        if (size < (session->lockstep ? 1 : BACKLOG_BYTES))
            wait_for_news(session);
    }
}

uint32_t session_follow(struct session *session) {
    struct moments moments = {.started = seconds_now()};
    uint32_t flags = follow(session, &moments);
    if (!flags && session->target.has_descendants)
        collector_add_text(&session->collector, RECORD_BLIND_SPOT,
                           "child that outlived the program, and had not used CUDA");
    collector_end_all(&session->collector, flags);
    if (control_failure()) {
        char *problem = alloc_format("processes could not be traced: cannot take their connections: %s",
                                     strerror(control_failure()));
        collector_add_text(&session->collector, RECORD_PROBLEM, problem);
        session->collector.refused = true;
        free(problem);
    }
    return flags | (moments.interrupted ? END_INTERRUPTED : 0);
}
