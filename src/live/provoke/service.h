// Answers the probes' questions under --provoke.
#pragma once

#include "live/provoke/budget.h"
#include "live/provoke/site.h"

struct provoke_service {
    struct site site; // without frames for random places
    struct budget budget;
    unsigned captured, refused; // calls that were chosen but not delayed
    struct binary *binaries;
};

void provoke_service_start(struct provoke_service *service);
// Only after this may the counts be read.
void provoke_service_stop(struct provoke_service *service);
