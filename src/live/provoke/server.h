// Answers the probes' questions. It has a thread of its own, since a program that waited for the analysis to catch up
// would lose the very timing that is being arranged.
#pragma once

#include <pthread.h>

#include "live/provoke/budget.h"
#include "live/provoke/site.h"

struct server {
    struct site site; // without frames for random places
    struct budget budget;
    unsigned captured, refused; // calls that were chosen but not delayed

    struct binary *binaries;
    int listener, stop;
    pthread_t thread;
};

// Names its socket in our environment. Sets errno if it fails.
bool server_start(struct server *server);
// Only after this may the counts be read.
void server_stop(struct server *server);
