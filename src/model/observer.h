// An observer that ignores everything, for others to start from.
#pragma once

#include "model/process.h"

extern const struct observer observer_of_nothing;
