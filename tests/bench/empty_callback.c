// The floor: what CUPTI costs when it reports the calls that queue or await work to a callback that does nothing.
#include <cupti.h>
#include <string.h>

int InitializeInjection(void);

static void CUPTIAPI ignore(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    (void)unused, (void)domain, (void)id, (void)data;
}

int InitializeInjection(void) {
    static const char *const parts[] = {"Launch",     "Memcpy",    "Memset",      "Synchronize", "EventRecord",
                                        "EventQuery", "WaitEvent", "StreamQuery", "Alloc",       "Free"};
    CUpti_SubscriberHandle subscriber;
    if (cuptiSubscribe(&subscriber, ignore, NULL) != CUPTI_SUCCESS)
        return 0;
    for (CUpti_CallbackId id = 1; id < CUPTI_DRIVER_TRACE_CBID_SIZE; id++) {
        const char *name = NULL;
        cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name);
        for (size_t i = 0; name && i < sizeof parts / sizeof *parts; i++)
            if (strstr(name, parts[i]))
                cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    return 1;
}
