// The Sanitizer library, which is the user's own copy, and the driver calls that only measuring makes.
#pragma once

#include <sanitizer_callbacks.h>
#include <stdbool.h>

#define SANITIZER_CALLS(X)                             \
    X(subscribe, sanitizerSubscribe)                   \
    X(enable, sanitizerEnableCallback)                 \
    X(result_string, sanitizerGetResultString)         \
    X(add_patches, sanitizerAddPatches)                \
    X(patch_instructions, sanitizerPatchInstructions)  \
    X(patch_module, sanitizerPatchModule)              \
    X(set_launch_data, sanitizerSetLaunchCallbackData) \
    X(allocate, sanitizerAlloc)                        \
    X(allocate_host, sanitizerAllocHost)               \
    X(fill, sanitizerMemset)

#define MEASURING_DRIVER_CALLS(X)        \
    X(load_library, cuLibraryLoadData)   \
    X(find_kernel, cuLibraryGetKernel)   \
    X(load_kernel, cuKernelGetFunction)  \
    X(launch, cuLaunchKernel)            \
    X(create_graph, cuGraphCreate)       \
    X(destroy_graph, cuGraphDestroy)     \
    X(current_device, cuCtxGetDevice)    \
    X(total_memory, cuDeviceTotalMem_v2) \
    X(swap_capture_mode, cuThreadExchangeStreamCaptureMode)

// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a declarator
#define DECLARE_CALL(member, symbol) __typeof__(symbol) *member;
extern struct sanitizer_calls { SANITIZER_CALLS(DECLARE_CALL) } sanitizer;
extern struct measuring_driver_calls { MEASURING_DRIVER_CALLS(DECLARE_CALL) } cuda;
#undef DECLARE_CALL

// Returns NULL, or why it failed.
const char *library_load(void);
const char *library_result_name(SanitizerResult result);
