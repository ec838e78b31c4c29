// Allocations of every kind, and the texture and surface objects made on them.
#include "base/array.h"
#include "cuda/pointers.h"
#include "cuda/work.h"

static void send_memory(struct api_call *api, enum record_type type, uint64_t address, uint64_t size,
                        uint64_t backing) {
    struct memory_record record = {{.type = type}, api_site(api, 0),     0, address, size,
                                   backing,        api->decoder->detail, 0};
    if (!address)
        return;
    if (type == RECORD_ALLOC)
        pointers_note_allocation(address, size, record.memory,
                                 record.memory == MEMORY_VIRTUAL ? 0 : record.call.context);
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

// For calls that start with the result and the size. Here and below, the row's detail is the kind of memory.
void allocate(struct api_call *api) {
    const cuMemAlloc_v2_params *p = api->parameters;
    send_memory(api, RECORD_ALLOC, p->dptr ? *p->dptr : 0, p->bytesize, 0);
}

void allocate_pitched(struct api_call *api) {
    const cuMemAllocPitch_v2_params *p = api->parameters;
    send_memory(api, RECORD_ALLOC, *p->dptr, *p->pPitch * p->Height, 0);
}

void register_host(struct api_call *api) {
    const cuMemHostRegister_v2_params *p = api->parameters;
    send_memory(api, RECORD_ALLOC, HANDLE(p->p), p->bytesize, 0);
}

void alias_host(struct api_call *api) {
    const cuMemHostGetDevicePointer_v2_params *p = api->parameters;
    if (*p->pdptr != HANDLE(p->p))
        send_memory(api, RECORD_ALLOC, *p->pdptr, 0, HANDLE(p->p));
}

void allocate_array(struct api_call *api) {
    const cuArray3DCreate_v2_params *p = api->parameters;
    send_memory(api, RECORD_ALLOC, HANDLE(*p->pHandle), 0, 0);
}

// For calls that start with the result and give no size.
void import_memory(struct api_call *api) {
    CUdeviceptr *address = *(CUdeviceptr **)api->parameters, base;
    size_t size;
    if (address && DRIVER_ASK(address_range, &base, &size, *address))
        send_memory(api, RECORD_ALLOC, base, size, 0);
}

void map_memory(struct api_call *api) {
    const cuMemMap_params *p = api->parameters;
    // The offset must be 0 so far. Should that change, such a mapping is taken as memory of its own.
    send_memory(api, RECORD_ALLOC, p->ptr, p->size, p->offset ? 0 : p->handle);
}

void unmap_memory(struct api_call *api) {
    const cuMemUnmap_params *p = api->parameters;
    pointers_forget(p->ptr, p->size);
    send_memory(api, RECORD_FREE, p->ptr, p->size, 0);
}

void enter_free_host(struct api_call *api) {
    uint64_t address = *(uint64_t *)api->parameters;
    pointers_forget(address, 1);
    if (address)
        wait_begin(api, WAIT_EVERYTHING, address, WAIT_IN_PRACTICE);
}

// Freeing drains the device in practice, except for pool and graph memory, which belong to no context.
void enter_free(struct api_call *api) {
    CUdeviceptr address = ((const cuMemFree_v2_params *)api->parameters)->dptr;
    CUcontext context = NULL;
    CUmemoryPool pool = NULL;
    unsigned managed = 0;
    CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                       CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *answers[] = {&context, &pool, &managed};
    pointers_forget(address, 1);
    if (!address || !DRIVER_ASK(pointer_attributes, COUNT_OF(questions), questions, answers, address) || pool)
        return;
    if (managed)
        enter_free_host(api);
    else if (context)
        wait_begin(api, HANDLE(context) == api->call.context ? WAIT_CONTEXT : WAIT_EVERYTHING, HANDLE(context),
                   WAIT_IN_PRACTICE);
}

// For calls whose only parameter is the address, or an array's handle.
void free_memory(struct api_call *api) {
    send_memory(api, RECORD_FREE, *(uint64_t *)api->parameters, 0, 0);
}

// Without a stream, it is a graph's memory node.
void describe_memory(struct api_call *api, enum record_type type, uint64_t stream, uint64_t address, uint64_t size) {
    enum memory_kind kind = stream && !capture_of(stream).id ? MEMORY_POOL : MEMORY_GRAPH;
    struct memory_record *record = work_add(api, type, sizeof *record, stream, 0);
    record->address = address;
    record->size = size;
    record->memory = kind;
    if (type == RECORD_STREAM_ALLOC)
        pointers_note_allocation(address, size, kind, 0);
    else if (kind == MEMORY_POOL)
        pointers_forget(address, 1);
}

static void submit_memory(struct api_call *api, enum record_type type, uint64_t address, uint64_t size) {
    if (!address)
        return;
    describe_memory(api, type, api_stream(api), address, size);
    work_submit(api, api_stream(api));
}

void allocate_in_stream(struct api_call *api) {
    const cuMemAllocAsync_params *p = api->parameters;
    submit_memory(api, RECORD_STREAM_ALLOC, *p->dptr, p->bytesize);
}

void free_in_stream(struct api_call *api) {
    const cuMemFreeAsync_params *p = api->parameters;
    submit_memory(api, RECORD_STREAM_FREE, p->dptr, 0);
}

static struct region region_of_resource(const CUDA_RESOURCE_DESC *resource) {
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR)
        return region_of_range(resource->res.linear.devPtr, resource->res.linear.sizeInBytes);
    const __typeof__(resource->res.pitch2D) *image = &resource->res.pitch2D;
    size_t row = image->width * format_element_size(image->format, image->numChannels);
    return (struct region){image->devPtr, row ? row : image->pitchInBytes, {{image->pitchInBytes, image->height}}};
}

// Both calls start with the result and the resource. The row's detail holds the record's flags.
void create_texture(struct api_call *api) {
    const cuSurfObjectCreate_params *p = api->parameters;
    CUresourcetype type = p->pResDesc->resType;
    bool of_array = type == CU_RESOURCE_TYPE_ARRAY || type == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    struct texture_record record = {{.type = RECORD_TEXTURE},
                                    api_site(api, api->decoder->detail | (of_array ? TEXTURE_OF_ARRAY : 0)),
                                    *p->pSurfObject,
                                    of_array ? HANDLE(p->pResDesc->res.array.hArray) : p->pResDesc->res.linear.devPtr};
    struct region shown = of_array ? (struct region){0} : region_of_resource(p->pResDesc);
    streamsan_emit(&record.head, sizeof record, &shown, of_array ? 0 : sizeof shown);
}

void destroy_texture(struct api_call *api) {
    api_emit_handle(api, RECORD_TEXTURE_END, *(CUtexObject *)api->parameters, api->decoder->detail);
}
