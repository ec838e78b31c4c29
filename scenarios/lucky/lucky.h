// These scenarios force no order: their bugs give the right answer until --provoke delays the work that wins.
#pragma once

#include "scenario.h"

// Stands for reading the next input or writing a log line, which gives short GPU work the time to finish.
inline void other_host_work() {
    sleep_ms(20);
}
