// Catches the CPU's accesses to protected pages, records those that conflict, and lets each one through.
#pragma once

#include <stdbool.h>

// Whether pages may be protected now. The first call installs the handler and tries it out. For the listener only.
bool faults_can_be_caught(void);

// What the calling thread is doing, where that changes how its accesses are treated.
struct thread_role {
    bool listening;        // it holds the channel's lock, and so cannot record
    bool in_host_function; // its accesses have a place in a stream, which a record cannot express
};
struct thread_role *faults_role(void);
