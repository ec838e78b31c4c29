#include "measure/tables.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <utlist.h>

#include "base/threads.h"
#include "cuda/decode.h"
#include "protocol/variables.h"
#include "runtime/shim.h"

enum { TABLES_PER_CONTEXT = 32, SHARE_OF_DEVICE = 512 };
enum { POLL_NANOSECONDS = 500000 };
// How long an ending process or context waits for the next result. A kernel may never end, so there is a limit.
static const uint64_t PATIENCE_NANOSECONDS = 5000000000;

extern const char harvest_image[];

struct table {
    struct context *context;
    uint64_t address;
    struct harvest_ring *ring;
    Sanitizer_StreamHandle stream;
    bool has_stream, lent, spoilt;
    uint64_t harvests, collected;
    struct measurement *waiting; // oldest first
    struct table *next;
};

static struct context {
    CUcontext handle;
    uint32_t slots_shift;
    unsigned table_count;
    struct table *tables;
    struct context *next;
} * contexts;

// `collecting` comes first, and keeps contexts and tables alive. No driver call is made under either.
static pthread_mutex_t collecting = PTHREAD_MUTEX_INITIALIZER, lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static atomic_size_t outstanding;
static bool closed;
static CUkernel harvest_kernel;

static struct context *find_context(CUcontext handle) {
    struct context *context;
    LL_SEARCH_SCALAR(contexts, context, handle, handle);
    return context;
}

static uint64_t next_receipt(const struct table *table) {
    return __atomic_load_n(&table->ring->receipts[table->collected % RECEIPTS], __ATOMIC_ACQUIRE);
}

// Called with both locks, and lets go of `lock` while it works.
static void collect_one(struct table *table) {
    struct harvest_ring *ring = table->ring;
    struct measurement *measurement = table->waiting;
    uint64_t receipt = next_receipt(table), end = receipt >> RECEIPT_END_SHIFT;
    // A program that writes out of bounds can reach the table too.
    bool sane = end - ring->consumed <= RING_ENTRIES;
    size_t count = sane ? end - ring->consumed : 0;
    pthread_mutex_unlock(&lock);
    struct harvested_page *entries = alloc_zeroed(count * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = ring->entries[(ring->consumed + i) % RING_ENTRIES];
    __atomic_store_n(&ring->consumed, end, __ATOMIC_RELEASE);
    pthread_mutex_lock(&lock);
    ring->receipts[table->collected++ % RECEIPTS] = 0;
    DL_DELETE(table->waiting, measurement);
    pthread_mutex_unlock(&lock);
    results_send(measurement, entries, count, receipt & RECEIPT_FULL || !sane ? ACCESSES_TABLE_FULL : 0);
    free(entries);
    outstanding--;
    pthread_mutex_lock(&lock);
}

// A busy stream gets no more than it had on entry, so that it cannot keep the caller here.
void tables_collect(void) {
    if (!outstanding)
        return;
    pthread_mutex_lock(&collecting);
    pthread_mutex_lock(&lock);
    for (struct context *context = contexts; context; context = context->next)
        for (struct table *table = context->tables; table; table = table->next)
            for (uint64_t end = table->harvests; table->collected < end && next_receipt(table);)
                collect_one(table);
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&collecting);
}

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
}

static void *keep_collecting(void *unused) {
    for (;;) {
        pthread_mutex_lock(&lock);
        while (!outstanding)
            pthread_cond_wait(&has_work, &lock);
        pthread_mutex_unlock(&lock);
        pause_briefly();
        tables_collect();
    }
    return unused;
}

static size_t awaited_in(const struct context *context) {
    size_t count = 0;
    pthread_mutex_lock(&lock);
    for (const struct table *table = context->tables; table; table = table->next)
        count += table->harvests - table->collected;
    pthread_mutex_unlock(&lock);
    return count;
}

static void await_results(const struct context *context) {
    uint64_t progressed = streamsan_now();
    for (size_t fewest = SIZE_MAX, left; tables_collect(), (left = awaited_in(context)); pause_briefly()) {
        if (decode_context_has_failed(context->handle))
            return;
        if (left < fewest) {
            fewest = left;
            progressed = streamsan_now();
        } else if (streamsan_now() - progressed > PATIENCE_NANOSECONDS) {
            return;
        }
    }
}

// The driver frees the memory with the context. Our own structs stay, as another thread may have a table in hand.
void tables_end_context(CUcontext handle) {
    pthread_mutex_lock(&lock);
    struct context *context = find_context(handle);
    pthread_mutex_unlock(&lock);
    if (!context)
        return;
    await_results(context);
    pthread_mutex_lock(&collecting);
    pthread_mutex_lock(&lock);
    if (context->handle)
        LL_DELETE(contexts, context);
    context->handle = NULL;
    for (struct table *table = context->tables; table; table = table->next) {
        outstanding -= table->harvests - table->collected;
        table->collected = table->harvests;
    }
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&collecting);
}

static void end_all_contexts(void) {
    for (bool more = streamsan_active(); more;) {
        pthread_mutex_lock(&lock);
        closed = true;
        CUcontext handle = contexts ? contexts->handle : NULL;
        pthread_mutex_unlock(&lock);
        if ((more = handle))
            tables_end_context(handle);
    }
}

// Registered this late, the exit handler runs before the driver's own, which unmaps the rings.
static void start(void) {
    CUlibrary library;
    pthread_t thread;
    if (cuda.load_library(&library, harvest_image, NULL, NULL, 0, NULL, NULL, 0) != CUDA_SUCCESS ||
        cuda.find_kernel(&harvest_kernel, library, "streamsan_harvest") != CUDA_SUCCESS)
        return;
    atexit(end_all_contexts);
    if (thread_start_masked(&thread, keep_collecting, NULL) == 0) {
        pthread_setname_np(thread, "streamsan");
        pthread_detach(thread);
    }
}

static uint32_t choose_slots_shift(void) {
    const char *chosen = getenv(TABLE_SIZE_VARIABLE);
    CUdevice device;
    size_t bytes = 0;
    if (chosen)
        bytes = strtoul(chosen, NULL, 10) << 20;
    else if (cuda.current_device(&device) == CUDA_SUCCESS && cuda.total_memory(&bytes, device) == CUDA_SUCCESS)
        bytes /= SHARE_OF_DEVICE;
    uint32_t shift = FEWEST_SLOTS_SHIFT;
    while (shift < MOST_SLOTS_SHIFT && (size_t)PAGE_BITS / 8 << (shift + 1) <= bytes)
        shift++;
    return shift;
}

void tables_prepare(CUcontext handle) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_mutex_lock(&lock);
    bool needless = !handle || closed || find_context(handle);
    pthread_mutex_unlock(&lock);
    if (needless)
        return;
    CUfunction loaded;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuda.swap_capture_mode(&mode);
    pthread_once(&once, start);
    // Loading may wait for running kernels, so it must not be left to the first harvest.
    bool usable = harvest_kernel && cuda.load_kernel(&loaded, harvest_kernel) == CUDA_SUCCESS;
    struct context context = {handle, choose_slots_shift(), .table_count = usable ? 0 : TABLES_PER_CONTEXT};
    cuda.swap_capture_mode(&mode);
    pthread_mutex_lock(&lock);
    if (!find_context(handle)) {
        context.next = contexts;
        contexts = alloc_copy(&context, sizeof context);
    }
    pthread_mutex_unlock(&lock);
}

static struct table *create_table(struct context *context, Sanitizer_StreamHandle stream) {
    size_t size = sizeof(struct table_head) + PLACEMENT_PERIOD + (sizeof(struct table_slot) << context->slots_shift);
    void *memory, *ring;
    if (sanitizer.allocate(context->handle, &memory, size) != SANITIZER_SUCCESS)
        return NULL;
    uint64_t address = table_place((uint64_t)memory + sizeof(struct table_head), context->slots_shift);
    if (sanitizer.allocate_host(context->handle, &ring, sizeof(struct harvest_ring)) != SANITIZER_SUCCESS ||
        sanitizer.fill(memory, 0, size, stream) != SANITIZER_SUCCESS)
        return NULL; // freeing would wait for the device
    struct table *table = NEW(struct table);
    *table = (struct table){context, address, ring, stream, .has_stream = true, .lent = true};
    memset(table->ring->receipts, 0, sizeof table->ring->receipts);
    table->ring->consumed = 0;
    pthread_mutex_lock(&lock);
    LL_PREPEND(context->tables, table);
    pthread_mutex_unlock(&lock);
    return table;
}

static struct table *choose_table(const struct context *context, Sanitizer_StreamHandle stream) {
    struct table *idle = NULL;
    for (struct table *table = context->tables; table; table = table->next) {
        if (table->lent || table->spoilt || table->harvests - table->collected == RECEIPTS)
            continue;
        if (table->has_stream && table->stream == stream)
            return table;
        // Until its first harvest, it may still be being cleared in its own stream.
        if (table->harvests && table->collected == table->harvests)
            idle = table;
    }
    return idle;
}

static struct table *borrow_existing(struct context *context, Sanitizer_StreamHandle stream) {
    pthread_mutex_lock(&lock);
    struct table *table = choose_table(context, stream);
    if (table) {
        table->lent = table->has_stream = true;
        table->stream = stream;
    }
    pthread_mutex_unlock(&lock);
    return table;
}

struct table *tables_borrow(CUcontext handle, Sanitizer_StreamHandle stream) {
    pthread_mutex_lock(&lock);
    struct context *context = find_context(handle);
    pthread_mutex_unlock(&lock);
    if (!context)
        return NULL;
    struct table *table = borrow_existing(context, stream);
    if (!table) {
        tables_collect();
        table = borrow_existing(context, stream);
    }
    if (table)
        return table;
    pthread_mutex_lock(&lock);
    bool allowed = context->table_count < TABLES_PER_CONTEXT;
    context->table_count += allowed;
    pthread_mutex_unlock(&lock);
    return allowed ? create_table(context, stream) : NULL;
}

void *table_patch_data(const struct table *table) {
    return (void *)table->address;
}

bool table_harvest(struct table *table, CUstream stream) {
    uint32_t receipt = table->harvests % RECEIPTS;
    void *arguments[] = {&table->address, &table->ring, &receipt};
    table->spoilt = cuda.launch((CUfunction)harvest_kernel, HARVEST_BLOCKS, 1, 1, HARVEST_THREADS, 1, 1, 0, stream,
                                arguments, NULL) != CUDA_SUCCESS;
    return !table->spoilt;
}

void table_give_back(struct table *table, struct measurement *harvested) {
    pthread_mutex_lock(&lock);
    table->lent = false;
    if (harvested && table->context->handle) {
        DL_APPEND(table->waiting, harvested);
        table->harvests++;
        if (!outstanding++)
            pthread_cond_signal(&has_work);
    }
    pthread_mutex_unlock(&lock);
}

void tables_forget_streams(void) {
    pthread_mutex_lock(&lock);
    for (struct context *context = contexts; context; context = context->next)
        for (struct table *table = context->tables; table; table = table->next)
            table->has_stream = false;
    pthread_mutex_unlock(&lock);
}
