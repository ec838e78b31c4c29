// The CUPTI callback source.
#include <cupti.h>
#include <dlfcn.h>

#include "cuda/decode.h"
#include "cuda/driver.h"
#include "cuda/injection.h"
#include "cuda/later_calls.h"
#include "protocol/cupti_library.h"
#include "protocol/variables.h"
#include "runtime/shim.h"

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

static bool load_functions(void *library) {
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
            !(id < FIRST_UNREVIEWED_CALL ? decode_bind : decode_bind_unreviewed)(name, &bound_calls[id]))
            continue;
        CUptiResult result = cupti.enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
        // A CUPTI that is newer than the driver refuses the calls that the driver lacks.
        if (result != CUPTI_SUCCESS && (result != CUPTI_ERROR_INVALID_PARAMETER || driver_has(name))) {
            cupti_problem("CUPTI refused to report the driver's calls", result);
            return;
        }
    }
    cupti.enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    cupti.enable(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
}

// CUpti_SubscriberParams as CUPTI 13.2 has it; our headers may be older.
struct subscriber_parameters {
    size_t size;
    const char *name;
    char *earlier_name;
    size_t earlier_name_size;
    uint8_t allows_others, padding[7];
};

// Whether others may subscribe too is up to the driver as well, which only an attempt shows.
static bool subscribe_beside_others(void *library, CUpti_SubscriberHandle *subscriber) {
    enum { FIRST_VERSION_THAT_SHARES = 130200 };
    typedef CUptiResult subscribe_v2(CUpti_SubscriberHandle *, CUpti_CallbackFunc, void *,
                                     struct subscriber_parameters *);
    subscribe_v2 *subscribe = (subscribe_v2 *)dlsym(library, "cuptiSubscribe_v2");
    struct subscriber_parameters parameters = {sizeof parameters, "streamsan", .allows_others = 1};
    dlerror();
    return subscribe && cupti_version(library) >= FIRST_VERSION_THAT_SHARES &&
           subscribe(subscriber, on_callback, NULL, &parameters) == CUPTI_SUCCESS;
}

void callback_source_start(void) {
    void *library = cupti_library_open();
    if (!library || !load_functions(library)) {
        injection_problem("no CUPTI library that suits the driver was found: install the CUDA toolkit's CUPTI, "
                          "or name the file in " CUPTI_VARIABLE,
                          NULL);
        return;
    }
    if (cupti_is_older_than_program(library)) {
        injection_problem("the program uses CUDA 13, and the CUPTI that was found is of CUDA 12, which would miss its "
                          "waits: install a later one (pip install nvidia-cuda-cupti), or name it in " CUPTI_VARIABLE,
                          NULL);
        return;
    }
    if (cupti_lacks_calls_of_runtime(library))
        streamsan_emit_text(
            RECORD_BLIND_SPOT, 0,
            "calls that the program's CUDA runtime has, and the CUPTI that was found is too old to report: install a "
            "later one (pip install nvidia-cuda-cupti), and name it in " CUPTI_VARIABLE);
    CUpti_SubscriberHandle subscriber;
    CUptiResult result =
        subscribe_beside_others(library, &subscriber) ? CUPTI_SUCCESS : cupti.subscribe(&subscriber, on_callback, NULL);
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
