// A stand-in for CUPTI. With FAKE_CUPTI_TAKEN set, it acts as if another profiler had subscribed first.
// FAKE_CUPTI_SHARES makes it a version that can have several subscribers, if its value is "yes" for the driver.
// It knows one call that the driver lacks, and refuses to report that; with FAKE_CUPTI_REFUSES, any call.
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "subscription.h"

enum { LACKED_BY_DRIVER = CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc };

CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = getenv("FAKE_CUPTI_12") ? 28 : getenv("FAKE_CUPTI_SHARES") ? 130500 : 130001;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *userdata) {
    (void)userdata;
    if (getenv("FAKE_CUPTI_TAKEN") || fake_subscription.callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *subscriber = NULL;
    fake_subscription.callback = callback;
    return CUPTI_SUCCESS;
}

// Later subscribers hear nothing.
CUptiResult fake_subscribe_v2(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *userdata,
                              const uint8_t *parameters) __asm__("cuptiSubscribe_v2");
CUptiResult fake_subscribe_v2(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *userdata,
                              const uint8_t *parameters) {
    enum { ALLOWS_OTHERS = 32 };
    static bool is_shared;
    const char *shares = getenv("FAKE_CUPTI_SHARES");
    if (parameters[ALLOWS_OTHERS] && is_shared)
        return CUPTI_SUCCESS;
    if (parameters[ALLOWS_OTHERS] && (!shares || strcmp(shares, "yes") != 0))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    is_shared = parameters[ALLOWS_OTHERS];
    return cuptiSubscribe(subscriber, callback, userdata);
}

CUptiResult cuptiFinalize(void) {
    memset(&fake_subscription, 0, sizeof fake_subscription);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId cbid) {
    (void)subscriber;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && (cbid == LACKED_BY_DRIVER || getenv("FAKE_CUPTI_REFUSES")))
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        fake_subscription.enabled[cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
#define NAME_CALL(call) [CUPTI_DRIVER_TRACE_CBID_##call] = #call
    static const char *const names[FAKE_ID_LIMIT] = {
        NAME_CALL(cuMemAlloc_v2),
        NAME_CALL(cuMemsetD8Async),
        NAME_CALL(cuMemcpyHtoDAsync_v2),
        NAME_CALL(cuMemcpyDtoD_v2),
        NAME_CALL(cuStreamCreate),
        NAME_CALL(cuStreamSynchronize),
        NAME_CALL(cuStreamQuery),
        NAME_CALL(cuLaunchKernel),
        NAME_CALL(cuModuleLoadData),
        NAME_CALL(cuGLMapBufferObjectAsync_v2),
        NAME_CALL(cuLaunchHostFunc),
        NAME_CALL(cuIpcGetMemHandle),
        NAME_CALL(cuIpcOpenMemHandle_v2),
        NAME_CALL(cuMemMap),
        NAME_CALL(cuMemExportToShareableHandle),
        NAME_CALL(cuMemImportFromShareableHandle),
    };
    *name = domain == CUPTI_CB_DOMAIN_DRIVER_API && cbid < FAKE_ID_LIMIT ? names[cbid] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
    *str = result == CUPTI_SUCCESS ? "CUPTI_SUCCESS" : "CUPTI_ERROR";
    return CUPTI_SUCCESS;
}
