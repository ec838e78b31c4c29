// A latch is two words of pinned memory. The stream sets one and waits for the other, which a thread of ours sets
// later. That thread never calls CUDA, so every latch opens whatever the program does. A sleeping host function would
// not do: host functions may run one at a time, so it could hold up the other side of the race, or wait for ever behind
// one of the program's. Nor would a spinning kernel, since loading its code can wait for the program's running kernels.
#include "provoke/latch.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/threads.h"
#include "protocol/provoke.h"

enum { POLL_MICROSECONDS = 250 };

#define LATCH_CALLS(X)                                                                \
    X(stream_context, cuStreamGetCtx, CUstream, CUcontext *)                          \
    X(push_context, cuCtxPushCurrent_v2, CUcontext)                                   \
    X(pop_context, cuCtxPopCurrent_v2, CUcontext *)                                   \
    X(swap_capture_mode, cuThreadExchangeStreamCaptureMode, CUstreamCaptureMode *)    \
    X(pin, cuMemHostRegister_v2, void *, size_t, unsigned)                            \
    X(device_address, cuMemHostGetDevicePointer_v2, CUdeviceptr *, void *, unsigned)  \
    X(write_word, cuStreamWriteValue32_v2, CUstream, CUdeviceptr, uint32_t, unsigned) \
    X(wait_for_word, cuStreamWaitValue32_v2, CUstream, CUdeviceptr, uint32_t, unsigned)

static struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a declarator
#define DECLARE_CALL(member, symbol, ...) CUresult (*member)(__VA_ARGS__);
    LATCH_CALLS(DECLARE_CALL)
} cuda;

struct latch {
    _Atomic uint32_t reached, open;
};

// Each context pins a page of its own, so that the end of one context takes no memory from under another's stream.
struct page {
    CUcontext context;
    struct latch *latches; // never used twice
    size_t used;
};

struct hold {
    struct latch *latch;
    uint64_t length, opens_at; // nanoseconds; the second is 0 until the stream has reached the latch
};

static ARRAY(struct page) pages;
static pthread_mutex_t pages_lock = PTHREAD_MUTEX_INITIALIZER;

// No driver call is made under this lock: one that blocked could keep a latch shut.
static ARRAY(struct hold) holds;
static pthread_mutex_t holds_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t hold_added = PTHREAD_COND_INITIALIZER;

static bool usable;

static void open_due_latches(uint64_t now) {
    for (size_t i = holds.count; i--;) {
        struct hold *hold = &holds.items[i];
        if (!hold->opens_at && hold->latch->reached)
            hold->opens_at = now + hold->length;
        if (hold->opens_at && now >= hold->opens_at) {
            hold->latch->open = 1;
            ARRAY_SWAP_OUT(holds, i);
        }
    }
}

static void *keep_latches(void *unused) {
    for (;; usleep(POLL_MICROSECONDS)) {
        pthread_mutex_lock(&holds_lock);
        while (!holds.count)
            pthread_cond_wait(&hold_added, &holds_lock);
        open_due_latches(streamsan_now());
        pthread_mutex_unlock(&holds_lock);
    }
    return unused;
}

static void start(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
#define LOAD_CALL(member, symbol, ...)                                                  \
    if (!library || !(cuda.member = (CUresult(*)(__VA_ARGS__))dlsym(library, #symbol))) \
        return;
    LATCH_CALLS(LOAD_CALL)
    pthread_t keeper;
    usable = thread_start_masked(&keeper, keep_latches, NULL) == 0;
}

static const size_t LATCHES_BYTES = PROVOKE_DELAYS_MAX * sizeof(struct latch);

static struct page *page_of(CUcontext context) {
    ARRAY_EACH (page, pages)
        if (page->context == context)
            return page;
    void *latches = mmap(NULL, LATCHES_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (latches == MAP_FAILED)
        return NULL;
    ARRAY_PUSH(pages, (struct page){context, latches, 0});
    return &pages.items[pages.count - 1];
}

// A reset unpins the page and keeps the context's handle, so the driver is asked each time.
static bool pin(const struct page *page, CUdeviceptr *address) {
    return cuda.device_address(address, page->latches, 0) == CUDA_SUCCESS ||
           (cuda.pin(page->latches, LATCHES_BYTES, CU_MEMHOSTREGISTER_DEVICEMAP) == CUDA_SUCCESS &&
            cuda.device_address(address, page->latches, 0) == CUDA_SUCCESS);
}

static struct latch *new_latch(CUcontext context, CUdeviceptr *address) {
    struct latch *latch = NULL;
    pthread_mutex_lock(&pages_lock);
    struct page *page = page_of(context);
    if (page && page->used < PROVOKE_DELAYS_MAX && pin(page, address)) {
        *address += page->used * sizeof *latch;
        latch = &page->latches[page->used++];
    }
    pthread_mutex_unlock(&pages_lock);
    return latch;
}

static bool queue_latch(CUcontext context, CUstream stream, uint32_t microseconds) {
    CUdeviceptr address;
    struct latch *latch = new_latch(context, &address);
    if (!latch || cuda.write_word(stream, address + offsetof(struct latch, reached), 1, 0) != CUDA_SUCCESS)
        return false;
    pthread_mutex_lock(&holds_lock);
    ARRAY_PUSH(holds, (struct hold){latch, microseconds * 1000ULL, 0});
    pthread_cond_signal(&hold_added);
    pthread_mutex_unlock(&holds_lock);
    return cuda.wait_for_word(stream, address + offsetof(struct latch, open), 1, CU_STREAM_WAIT_VALUE_EQ) ==
           CUDA_SUCCESS;
}

// In the relaxed mode, pinning memory does not void a capture that is open on another stream.
bool latch_hold(CUstream stream, uint32_t microseconds) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    CUcontext context;
    if (!usable || cuda.stream_context(stream, &context) != CUDA_SUCCESS || cuda.push_context(context) != CUDA_SUCCESS)
        return false;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool relaxed = cuda.swap_capture_mode(&mode) == CUDA_SUCCESS;
    bool held = relaxed && queue_latch(context, stream, microseconds);
    if (relaxed)
        cuda.swap_capture_mode(&mode);
    cuda.pop_context(&context);
    return held;
}
