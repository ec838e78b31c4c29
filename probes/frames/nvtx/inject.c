// NVTX's entry point. Each library that includes NVTX's headers has its own table of functions, and calls this once,
// perhaps before CUDA starts. A function that is not set here does nothing.
#include <string.h>
#include <wchar.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "base/array.h"
#include "base/hash.h"
#include "frames/nvtx/memory.h"
#include "frames/nvtx/ranges.h"
#include "frames/utf8.h"
#include "runtime/shim.h"

enum { DEFAULT_DOMAIN = 0 };

struct narrowed {
    char text[RANGE_NAME_MAX];
};

static struct narrowed narrow(const wchar_t *wide) {
    struct narrowed result;
    utf8_encode(result.text, sizeof result.text, wide, wide ? wcsnlen(wide, sizeof result.text) : 0, sizeof *wide);
    return result;
}

// Handles are numbers, never 0, so that there is nothing to free.
static nvtxDomainHandle_t create_domain(const char *name) {
    return (nvtxDomainHandle_t)(uintptr_t)(hash_string(0, name ? name : "") >> 32 | 1);
}

static nvtxDomainHandle_t create_domain_wide(const wchar_t *name) {
    struct narrowed narrowed = narrow(name);
    return create_domain(narrowed.text);
}

static nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char *string) {
    (void)domain;
    return (nvtxStringHandle_t)((uintptr_t)range_name_of(string) + 1);
}

static nvtxStringHandle_t register_string_wide(nvtxDomainHandle_t domain, const wchar_t *string) {
    struct narrowed narrowed = narrow(string);
    return register_string(domain, narrowed.text);
}

static range_name name_of_wide(const wchar_t *message) {
    struct narrowed narrowed = narrow(message);
    return range_name_of(narrowed.text);
}

static range_name name_of_event(const nvtxEventAttributes_t *event) {
    switch (event ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return range_name_of(event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
        return name_of_wide(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
        return (uintptr_t)event->message.registered - 1 < RANGE_NAME_LIMIT
                   ? (range_name)((uintptr_t)event->message.registered - 1)
                   : 0;
    default:
        return 0;
    }
}

static int push(const char *message) {
    return ranges_push(DEFAULT_DOMAIN, range_name_of(message));
}

static int push_wide(const wchar_t *message) {
    return ranges_push(DEFAULT_DOMAIN, name_of_wide(message));
}

static int push_event(const nvtxEventAttributes_t *event) {
    return ranges_push(DEFAULT_DOMAIN, name_of_event(event));
}

static int pop(void) {
    return ranges_pop(DEFAULT_DOMAIN);
}

static int push_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    return ranges_push((uint32_t)(uintptr_t)domain, name_of_event(event));
}

static int pop_in_domain(nvtxDomainHandle_t domain) {
    return ranges_pop((uint32_t)(uintptr_t)domain);
}

// The runtime's handle for a stream is the driver's.
static void name_stream(void *stream, const char *name) {
    char kept[RANGE_NAME_MAX] = "";
    if (!name)
        return;
    memcpy(kept, name, strnlen(name, sizeof kept - 1));
    uint64_t now = streamsan_now();
    struct handle_record record = {
        .head.type = RECORD_STREAM_NAME,
        .call = {.began = now, .ended = now, .thread = streamsan_thread(), .name = streamsan_name("nvtxNameCuStream")},
        .handle = stream ? (uintptr_t)stream : STREAM_HANDLE_LEGACY};
    streamsan_emit(&record.head, sizeof record, kept, strlen(kept) + 1);
}

static void name_stream_wide(void *stream, const wchar_t *name) {
    struct narrowed narrowed = narrow(name);
    name_stream(stream, name ? narrowed.text : NULL);
}

#define HOOK(module, call, function) \
    { NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##call, (NvtxFunctionPointer)(function) }
static const struct hook {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} hooks[] = {
    HOOK(CORE, RangePushA, push),
    HOOK(CORE, RangePushW, push_wide),
    HOOK(CORE, RangePushEx, push_event),
    HOOK(CORE, RangePop, pop),
    HOOK(CORE2, DomainRangePushEx, push_in_domain),
    HOOK(CORE2, DomainRangePop, pop_in_domain),
    HOOK(CORE2, DomainCreateA, create_domain),
    HOOK(CORE2, DomainCreateW, create_domain_wide),
    HOOK(CORE2, DomainRegisterStringA, register_string),
    HOOK(CORE2, DomainRegisterStringW, register_string_wide),
    HOOK(CUDA, NameCuStreamA, name_stream),
    HOOK(CUDA, NameCuStreamW, name_stream_wide),
    HOOK(CUDART, NameCudaStreamA, name_stream),
    HOOK(CUDART, NameCudaStreamW, name_stream_wide),
};

SHIM_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
    const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
    if (!callbacks)
        return 0;
    for (const struct hook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++) {
        NvtxFunctionTable table;
        unsigned size;
        if (callbacks->GetModuleFunctionTable(hook->module, &table, &size) && hook->id < size && table[hook->id])
            *table[hook->id] = hook->function;
    }
    return 1;
}

// The payload extension has its own push and pop, and NCCL, for one, ends ordinary ranges with the latter.
// Its layout is spelt out, as older toolkits lack its header.
enum { MEMORY_MODULE = 1, PAYLOAD_MODULE = 2, PAYLOAD_PUSH = 3, PAYLOAD_POP = 4 };

struct extension {
    uint16_t version, size, module, compatibility;
    size_t segment_count;
    struct {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
};

static int push_payload(nvtxDomainHandle_t domain) {
    return push_in_domain(domain, NULL);
}

SHIM_EXPORT int InitializeInjectionNvtxExtension(const struct extension *extension);

int InitializeInjectionNvtxExtension(const struct extension *extension) {
    if (extension->module == MEMORY_MODULE && extension->segment_count) {
        memory_api_install(extension->segments->slots, extension->segments->slot_count);
        return 1;
    }
    if (extension->module != PAYLOAD_MODULE || !extension->segment_count ||
        extension->segments->slot_count <= PAYLOAD_POP)
        return 0;
    extension->segments->slots[PAYLOAD_PUSH] = (intptr_t)push_payload;
    extension->segments->slots[PAYLOAD_POP] = (intptr_t)pop_in_domain;
    return 1;
}
