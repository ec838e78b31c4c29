// Events and memory that pass between processes. Both sides hold the same opaque bytes, whose hash is their key.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "base/hash.h"
#include "base/text.h"
#include "cuda/decoders.h"
#include "cuda/pointers.h"

enum { FABRIC_HANDLE_BYTES = 64 };

static _Atomic bool shares_handles;

static void send(struct api_call *api, enum sharing_act act, uint64_t handle, uint64_t key) {
    struct sharing_record record = {{.type = RECORD_SHARING}, api_site(api, 0), handle, key, .act = act};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

#define KEY_OF(opaque) (hash_bytes(0, opaque, sizeof *(opaque)) | 1)

void export_event(struct api_call *api) {
    const cuIpcGetEventHandle_params *p = api->parameters;
    send(api, SHARING_EXPORT_EVENT, HANDLE(p->event), KEY_OF(p->pHandle));
}

void import_event(struct api_call *api) {
    const cuIpcOpenEventHandle_params *p = api->parameters;
    api_emit_handle(api, RECORD_EVENT, HANDLE(*p->phEvent), EVENT_FOREIGN);
    send(api, SHARING_IMPORT_EVENT, HANDLE(*p->phEvent), KEY_OF(&p->handle));
}

void export_memory(struct api_call *api) {
    const cuIpcGetMemHandle_params *p = api->parameters;
    send(api, SHARING_EXPORT_MEMORY, p->dptr, KEY_OF(p->pHandle));
}

void export_pool_memory(struct api_call *api) {
    const cuMemPoolExportPointer_params *p = api->parameters;
    send(api, SHARING_EXPORT_POINTER, p->ptr, KEY_OF(p->shareData_out));
}

static void send_import(struct api_call *api, CUdeviceptr address, uint64_t key) {
    CUdeviceptr start = address;
    size_t size = 0;
    if (DRIVER_ASK(address_range, &start, &size, address))
        pointers_note_allocation(start, size, MEMORY_IMPORTED, api->call.context);
    struct sharing_record record = {{.type = RECORD_SHARING},    api_site(api, 0), address, key, start, size,
                                    .act = SHARING_IMPORT_MEMORY};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

void import_shared_memory(struct api_call *api) {
    const cuIpcOpenMemHandle_v2_params *p = api->parameters;
    send_import(api, *p->pdptr, KEY_OF(&p->handle));
}

void import_pool_memory(struct api_call *api) {
    const cuMemPoolImportPointer_params *p = api->parameters;
    send_import(api, *p->ptr_out, KEY_OF(p->shareData));
}

// A descriptor has another number in each process, and all are of one device file. But a lock on its open file goes
// with it, and shows in /proc. So the key is a random offset, far from any that is in use, at which it is locked.
#define FIRST_KEY (UINT64_C(1) << 62)

static uint64_t key_of_descriptor(int descriptor) {
    char path[48], line[160];
    uint64_t key = 0;
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", descriptor);
    FILE *info = fopen(path, "re");
    while (info && key < FIRST_KEY && fgets(line, sizeof line, info))
        key = starts_with(line, "lock:") && strstr(line, "OFDLCK") ? strtoull(strrchr(line, ' '), NULL, 10) : 0;
    if (info)
        fclose(info);
    return key < FIRST_KEY ? 0 : key;
}

static uint64_t mark_descriptor(int descriptor) {
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) == sizeof random)
        fcntl(descriptor, F_OFD_SETLK,
              &(struct flock){.l_type = F_RDLCK, .l_start = (off_t)(FIRST_KEY + random % (FIRST_KEY - 1)), .l_len = 1});
    return key_of_descriptor(descriptor);
}

static uint64_t key_of_fabric_handle(CUmemAllocationHandleType type, const void *opaque) {
    return type == CU_MEM_HANDLE_TYPE_FABRIC ? hash_bytes(0, opaque, FABRIC_HANDLE_BYTES) | 1 : 0;
}

void export_handle(struct api_call *api) {
    const cuMemExportToShareableHandle_params *p = api->parameters;
    shares_handles = true;
    send(api, SHARING_EXPORT_HANDLE, p->handle,
         p->handleType == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
             ? mark_descriptor(*(const int *)p->shareableHandle)
             : key_of_fabric_handle(p->handleType, p->shareableHandle));
}

void import_handle(struct api_call *api) {
    const cuMemImportFromShareableHandle_params *p = api->parameters;
    shares_handles = true;
    send(api, SHARING_IMPORT_HANDLE, *p->handle,
         p->shHandleType == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
             ? key_of_descriptor((int)(intptr_t)p->osHandle)
             : key_of_fabric_handle(p->shHandleType, p->osHandle));
}

// Before the call, since another thread may be given the same handle before this one returns.
void enter_release_handle(struct api_call *api) {
    if (shares_handles)
        send(api, SHARING_RELEASE_HANDLE, ((const cuMemRelease_params *)api->parameters)->handle, 0);
}
