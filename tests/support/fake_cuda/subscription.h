// What the stand-in driver and the stand-in CUPTI share.
#pragma once

#include <cupti.h>
#include <stdbool.h>

enum { FAKE_ID_LIMIT = 1024 };

extern struct fake_subscription {
    CUpti_CallbackFunc callback;
    bool enabled[FAKE_ID_LIMIT];
} fake_subscription;
