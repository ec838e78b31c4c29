// Kernel launches of every form.
#include <pthread.h>

#include "base/table.h"
#include "cuda/kernels.h"
#include "cuda/pointers.h"
#include "cuda/work.h"

enum { OLD_ARGUMENTS_MAX = 4096 };

struct launch {
    void *function;
    unsigned grid[3], block[3];
    void **arguments, **extra;
    uint32_t flags;
};

#define LAUNCH_OF(function_, p, ...)                                                    \
    (struct launch) {                                                                   \
        .function = (function_), .grid = {(p)->gridDimX, (p)->gridDimY, (p)->gridDimZ}, \
        .block = {(p)->blockDimX, (p)->blockDimY, (p)->blockDimZ}, __VA_ARGS__          \
    }

static void pack_extra(unsigned char *packed, size_t capacity, void **extra) {
    const void *buffer = NULL;
    size_t size = 0;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = *(size_t *)extra[1];
    }
    if (buffer)
        memcpy(packed, buffer, size < capacity ? size : capacity);
}

static void describe_launch(struct api_call *api, uint64_t stream, const struct launch *launch) {
    const struct known_kernel *kernel = kernels_find(launch->function);
    struct launch_record *record = work_add(api, RECORD_LAUNCH, sizeof *record, stream, launch->flags);
    memcpy(record->grid, launch->grid, sizeof record->grid);
    memcpy(record->block, launch->block, sizeof record->block);
    record->kernel = kernel->id;
    record->count = kernel->arguments_size;
    unsigned char *packed = work_extend(kernel->arguments_size);
    if (launch->arguments) {
        for (size_t i = 0; i < kernel->parameter_count; i++)
            memcpy(packed + kernel->parameters[i].offset, launch->arguments[i], kernel->parameters[i].size);
    } else if (launch->extra) {
        pack_extra(packed, kernel->arguments_size, launch->extra);
    }
    pointers_send_reachable(work_latest(), kernel->image, !stream || capture_of(stream).id);
}

static void submit_launch(struct api_call *api, uint64_t stream, struct launch launch) {
    launch.flags |= work_measured(api, stream);
    describe_launch(api, stream, &launch);
    work_submit(api, stream);
}

void describe_kernel_node(struct api_call *api, const CUDA_KERNEL_NODE_PARAMS *node) {
    void *function = node->func ? (void *)node->func : (void *)node->kern;
    describe_launch(api, 0, &LAUNCH_OF(function, node, .arguments = node->kernelParams, .extra = node->extra));
}

void launch_kernel(struct api_call *api) {
    const cuLaunchKernel_params *p = api->parameters;
    submit_launch(api, api_stream(api), LAUNCH_OF(p->f, p, .arguments = p->kernelParams, .extra = p->extra));
}

void launch_cooperative_kernel(struct api_call *api) {
    const cuLaunchCooperativeKernel_params *p = api->parameters;
    submit_launch(api, api_stream(api), LAUNCH_OF(p->f, p, .arguments = p->kernelParams));
}

// Such an event may fire before the kernel ends. Taking it for an ordinary record can only hide a race.
static void record_early_event(struct api_call *api, uint64_t stream, CUevent event) {
    if (!event || capture_of(stream).id)
        return;
    blind_spot("event that fires before its kernel ends, taken as firing after");
    describe_event(api, RECORD_EVENT_RECORD, stream, HANDLE(event));
    work_submit(api, stream);
}

void launch_configured_kernel(struct api_call *api) {
    const cuLaunchKernelEx_params *p = api->parameters;
    const CUlaunchAttribute *attributes = p->config->attrs;
    uint64_t stream = api_stream_handle(api, p->config->hStream);
    struct launch launch = LAUNCH_OF(p->f, p->config, .arguments = p->kernelParams, .extra = p->extra);
    for (unsigned i = 0; i < p->config->numAttrs; i++)
        if (attributes[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            attributes[i].value.programmaticStreamSerializationAllowed)
            launch.flags |= LAUNCH_PROGRAMMATIC;
    submit_launch(api, stream, launch);
    for (unsigned i = 0; i < p->config->numAttrs; i++) {
        const CUlaunchAttributeValue *value = &attributes[i].value;
        if (attributes[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
            record_early_event(api, stream, value->programmaticEvent.event);
        else if (attributes[i].id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            record_early_event(api, stream, value->launchCompletionEvent.event);
        else if (attributes[i].id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE &&
                 value->deviceUpdatableKernelNode.deviceUpdatable)
            blind_spot("kernel node that the device may update");
    }
}

// Every stream waits for every other, told as records and waits of an event of our own.
static void join_streams(struct api_call *api, const CUDA_LAUNCH_PARAMS *launches, unsigned count) {
    static __thread char event;
    api_emit_handle(api, RECORD_EVENT, HANDLE(&event), 0);
    for (unsigned from = 0; from < count; from++) {
        describe_event(api, RECORD_EVENT_RECORD, HANDLE(launches[from].hStream), HANDLE(&event));
        for (unsigned to = 0; to < count; to++)
            describe_event(api, RECORD_EVENT_WAIT, HANDLE(launches[to].hStream), HANDLE(&event));
    }
    work_submit(api, STREAM_HANDLE_LEGACY);
}

void launch_on_devices(struct api_call *api) {
    const cuLaunchCooperativeKernelMultiDevice_params *p = api->parameters;
    if (!(p->flags & CUDA_COOPERATIVE_LAUNCH_MULTI_DEVICE_NO_PRE_LAUNCH_SYNC))
        join_streams(api, p->launchParamsList, p->numDevices);
    for (const CUDA_LAUNCH_PARAMS *one = p->launchParamsList; one < p->launchParamsList + p->numDevices; one++)
        submit_launch(api, HANDLE(one->hStream), LAUNCH_OF(one->function, one, .arguments = one->kernelParams));
    if (!(p->flags & CUDA_COOPERATIVE_LAUNCH_MULTI_DEVICE_NO_POST_LAUNCH_SYNC))
        join_streams(api, p->launchParamsList, p->numDevices);
}

// cuLaunch and cuLaunchGrid take their block and arguments from earlier calls on the function.
struct old_launch {
    CUfunction function;
    unsigned block[3];
    unsigned char arguments[OLD_ARGUMENTS_MAX];
    UT_hash_handle hh;
};

static struct old_launch *old_launch_of(CUfunction function) {
    static struct old_launch *all;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    struct old_launch *old = TABLE_FIND(all, function);
    if (!old) {
        old = NEW(struct old_launch);
        old->function = function;
        TABLE_ADD(all, function, old);
    }
    pthread_mutex_unlock(&lock);
    return old;
}

static void set_old_argument(CUfunction function, int offset, const void *bytes, size_t size) {
    if (offset >= 0 && (size_t)offset + size <= OLD_ARGUMENTS_MAX)
        memcpy(old_launch_of(function)->arguments + offset, bytes, size);
}

void set_old_block(struct api_call *api) {
    const cuFuncSetBlockShape_params *p = api->parameters;
    const unsigned block[] = {(unsigned)p->x, (unsigned)p->y, (unsigned)p->z};
    memcpy(old_launch_of(p->hfunc)->block, block, sizeof block);
}

void set_old_word(struct api_call *api) {
    const cuParamSeti_params *p = api->parameters;
    set_old_argument(p->hfunc, p->offset, &p->value, sizeof p->value);
}

void set_old_bytes(struct api_call *api) {
    const cuParamSetv_params *p = api->parameters;
    set_old_argument(p->hfunc, p->offset, p->ptr, p->numbytes);
}

// The row's detail says whether the call has a grid.
void launch_old_kernel(struct api_call *api) {
    const cuLaunchGrid_params *p = api->parameters;
    struct old_launch *old = old_launch_of(p->f);
    size_t size = sizeof old->arguments;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, old->arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    struct launch launch = {.function = p->f, .grid = {1, 1, 1}, .extra = extra};
    memcpy(launch.block, old->block, sizeof launch.block);
    if (api->decoder->detail) {
        launch.grid[0] = (unsigned)p->grid_width;
        launch.grid[1] = (unsigned)p->grid_height;
    }
    submit_launch(api, api_stream(api), launch);
}
