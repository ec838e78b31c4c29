// nvtx CASE: uses NVTX over the stand-in driver.
#include <cuda.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static CUstream one, other;
static CUdeviceptr memory;

static void expect_level(int level, int expected) {
    if (level != expected && level != NVTX_NO_PUSH_POP_TRACKING) {
        fprintf(stderr, "level %d, not %d\n", level, expected);
        exit(3);
    }
}

static void start(void) {
    cuInit(0);
    cuStreamCreate(&one, CU_STREAM_NON_BLOCKING);
    cuStreamCreate(&other, CU_STREAM_NON_BLOCKING);
    cuMemAlloc(&memory, 64);
}

static void *fill(void *stream) {
    cuMemsetD8Async(memory, 0, 64, stream);
    return NULL;
}

static nvtxEventAttributes_t event(int type, nvtxMessageValue_t message) {
    return (nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = type, message};
}

static void kinds(void) {
    expect_level(nvtxRangePushA("early"), 0);
    nvtxDomainHandle_t domain = nvtxDomainCreateW(L"library");
    nvtxMessageValue_t string = {.registered = nvtxDomainRegisterStringA(domain, "registered")};
    nvtxEventAttributes_t registered = event(NVTX_MESSAGE_TYPE_REGISTERED, string);
    nvtxEventAttributes_t ascii = event(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = "event"});
    start();
    expect_level(nvtxDomainRangePushEx(domain, &registered), 0);
    expect_level(nvtxRangePushW(L"wid\u00e9"), 1);
    fill(one);
    expect_level(nvtxDomainRangePop(domain), 0);
#ifdef NVTX_EXT_PAYLOAD_MODULEID
    nvtxDomainRangePushEx(domain, &registered);
    nvtxRangePopPayload(domain, NULL, 0);
#endif
    expect_level(nvtxDomainRangePop(domain), -1);
    expect_level(nvtxRangePushEx(&ascii), 2);
    nvtxRangePushA(NULL);
    fill(other);
}

static void repeat(const char *prefix, int count, char base) {
    start();
    for (int step = 0; step < count; step++) {
        char name[32];
        snprintf(name, sizeof name, "%s %c%c%c%c", prefix, base + step / 1000, base + step / 100 % 10,
                 base + step / 10 % 10, base + step % 10);
        nvtxRangePushA(name);
        fill(one);
        nvtxRangePop();
    }
}

static void deep(void) {
    start();
    for (int level = 0; level < 100; level++)
        expect_level(nvtxRangePushA("level"), level);
    for (int level = 99; level > 0; level--)
        expect_level(nvtxRangePop(), level);
    pthread_t thread;
    fill(one);
    if (pthread_create(&thread, NULL, fill, other) == 0)
        pthread_join(thread, NULL);
}

static void streams(void) {
    nvtxNameCuStreamA(NULL, "too early");
    start();
    nvtxNameCuStreamA(one, "upload");
    nvtxNameCudaStreamW(other, L"compute");
    nvtxNameCudaStreamA(other, NULL);
    fill(one);
}

int main(int count, char **arguments) {
    const char *name = count > 1 ? arguments[1] : "";
    if (strcmp(name, "kinds") == 0)
        kinds();
    else if (strcmp(name, "numbered") == 0)
        repeat("step", 10000, '0');
    else if (strcmp(name, "lettered") == 0)
        repeat("request", 10000, 'a');
    else if (strcmp(name, "deep") == 0)
        deep();
    else if (strcmp(name, "streams") == 0)
        streams();
    else
        return 2;
    puts("finished");
    return 0;
}
