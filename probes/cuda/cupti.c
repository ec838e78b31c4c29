// The CUPTI callback source.
#include <cupti.h>
#include <dlfcn.h>

#include "cuda/decode.h"
#include "cuda/injection.h"
#include "protocol/cupti_library.h"
#include "protocol/variables.h"

// Leaves room for the calls of later CUPTIs, which are bound by name like the rest.
enum { CALLBACK_ID_LIMIT = 2048 };

static struct bound_call bound_calls[CALLBACK_ID_LIMIT];

static struct {
    __typeof__(cuptiSubscribe) *subscribe;
    __typeof__(cuptiEnableCallback) *enable;
    __typeof__(cuptiGetCallbackName) *callback_name;
    __typeof__(cuptiGetResultString) *result_string;
} cupti;

static void cupti_problem(const char *what, CUptiResult result) {
    const char *name = "unknown error";
    cupti.result_string(result, &name);
    injection_problem(what, name);
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id < CALLBACK_ID_LIMIT && bound_calls[id].decoder) {
        const CUpti_CallbackData *call = data;
        if (call->callbackSite == CUPTI_API_ENTER)
            decode_enter(&bound_calls[id], call->functionParams, call->context);
        else
            decode_exit(call->context, *(const CUresult *)call->functionReturnValue);
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        decode_context_end(((const CUpti_ResourceData *)data)->context);
    } else if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR) {
        cupti_problem("CUPTI stopped tracing", ((const CUpti_StateData *)data)->notification.result);
    }
}

static bool load_cupti(void) {
    void *library = cupti_library_open();
    if (!library)
        return false;
    cupti.subscribe = (__typeof__(cupti.subscribe))dlsym(library, "cuptiSubscribe");
    cupti.enable = (__typeof__(cupti.enable))dlsym(library, "cuptiEnableCallback");
    cupti.callback_name = (__typeof__(cupti.callback_name))dlsym(library, "cuptiGetCallbackName");
    cupti.result_string = (__typeof__(cupti.result_string))dlsym(library, "cuptiGetResultString");
    return cupti.subscribe && cupti.enable && cupti.callback_name && cupti.result_string;
}

// Only the calls that matter are enabled: frameworks make tens of device queries for each launch.
static void enable_callbacks(CUpti_SubscriberHandle subscriber) {
    for (CUpti_CallbackId id = 1; id < CALLBACK_ID_LIMIT; id++) {
        const char *name = NULL;
        if (cupti.callback_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || !name ||
            !decode_bind(name, &bound_calls[id]))
            continue;
        CUptiResult result = cupti.enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
        if (result != CUPTI_SUCCESS) {
            cupti_problem("CUPTI refused to report the driver's calls", result);
            return;
        }
    }
    cupti.enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    cupti.enable(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
}

void callback_source_start(void) {
    if (!load_cupti()) {
        injection_problem("no CUPTI library that suits the driver was found: install the CUDA toolkit's CUPTI, "
                          "or name the file in " CUPTI_VARIABLE,
                          NULL);
        return;
    }
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = cupti.subscribe(&subscriber, on_callback, NULL);
    if (result == CUPTI_SUCCESS)
        enable_callbacks(subscriber);
    else if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        injection_problem(
            "another profiler already holds CUPTI in this process (Nsight, cuda-gdb, compute-sanitizer or "
            "torch.profiler, for example): run without it",
            NULL);
    else
        cupti_problem("CUPTI could not start", result);
}
