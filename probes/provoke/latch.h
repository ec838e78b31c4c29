// Holds a stream back for a while, and nothing else with it.
#pragma once

#include "cuda/decoders.h"

// The time counts from when the stream gets that far. Returns false if the driver refuses.
bool latch_hold(CUstream stream, uint32_t microseconds);
