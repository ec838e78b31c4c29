// The command's end of the control channel. A process has one, as it has one environment.
//
// Each connection gets a thread. So a silent or stopped process holds up nobody, and no answer waits for the analysis:
// a program that did would lose the very timing that --provoke arranges.
#pragma once

#include "base/text.h"
#include "protocol/control.h"

struct question {
    struct control_message message;
    const char *bytes;
    int descriptor; // or -1; it is closed afterwards
    pid_t peer;     // as the kernel gives it
};

struct answer {
    uint32_t value;
    struct text bytes;
};

// Runs on a connection's thread, but for each service one at a time. Returns false to leave the question unanswered.
typedef bool control_handler(void *self, const struct question *question, struct answer *answer);

// Sets errno if it fails.
bool control_open(void);
// Call before the program starts: this changes our environment, for it to inherit.
void control_offer(enum control_service service, control_handler *handler, void *self);
// Once this returns, the handler is not running and never will.
void control_withdraw(enum control_service service);
// The errno for which the channel had to turn all processes away, or 0.
int control_failure(void);
// Whether one of the program's processes was turned away for being another user's.
bool control_refused_descendant(void);
// Processes that ask or wait from now on find the command gone.
void control_close(void);
