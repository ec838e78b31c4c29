// What about the process as a whole keeps its pages from being guarded.
#pragma once

#include "host/guard/blind_spots.h"

// BLIND_LIMIT if nothing does.
enum blind_spot fitness_obstacle(void);
