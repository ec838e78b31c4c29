// Which pages are guarded, when, and which accesses are recorded. tests/cli/guard.bats holds the verdicts.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/guard/pretend.h"

enum { HALF = PAGE / 2, LARGE = 4 << 20 };

CASE(refill_upload) {
    char *staging = pinned(PAGE);
    upload(STREAM, staging, PAGE);
    errno = EDOM;
    for (int i = 0; i < PAGE; i++)
        store(staging + i, 2);
    EXPECT(errno == EDOM && staging[0] == 2 && staging[PAGE - 1] == 2);
}

CASE(read_download) {
    char *result = pinned(PAGE), copy[PAGE];
    void *(*volatile library_copy)(void *, const void *, size_t) = memcpy;
    result[9] = 5;
    download(STREAM, result, PAGE);
    library_copy(copy, result, PAGE); // early read
    EXPECT(copy[9] == 5);
}

CASE(read_upload) {
    char *source = pinned(PAGE);
    upload(STREAM, source, PAGE);
    EXPECT(load(source) == 0 && is_readable(source) && !is_writable(source));
}

CASE(other_half) {
    char *page = pinned(PAGE);
    download(STREAM, page, HALF);
    for (int i = HALF; i < PAGE; i++)
        store(page + i, 1);
    EXPECT(!is_readable(page));
}

CASE(other_half_then_conflict) {
    char *page = pinned(PAGE);
    download(STREAM, page, HALF);
    for (int i = HALF; i < PAGE; i++)
        store(page + i, 1);
    load(page + HALF - 1);
}

CASE(between_rows) {
    char *image = pinned(2 * PAGE);
    download_rows(STREAM, image, 64, 128, 64);
    for (int row = 0; row < 64; row++)
        store(image + row * 128 + 64, 1);
    EXPECT(!is_readable(image));
}

CASE(string_beside_download) {
    char *page = pinned(PAGE);
    for (int length = 200; length < 456; length += 8) {
        memset(page, 'x', (size_t)length);
        page[length] = '\0';
        download(STREAM, page + length + 1, 512);
        EXPECT(strlen(page) == (size_t)length);
        synchronize(STREAM);
    }
}

CASE(copy_neighbour_then_download) {
    char *page = pinned(PAGE), copy[64];
    void *(*volatile library_copy)(void *, const void *, size_t) = memcpy;
    download(STREAM, page + sizeof copy, sizeof copy);
    for (size_t slot = 0; slot < 2; slot++)
        library_copy(copy, page + slot * sizeof copy, sizeof copy);
}

CASE(across_two_pages) {
    char *pages = pinned(2 * PAGE);
    download(STREAM, pages, 8);
    download(STREAM, pages + 2 * PAGE - 8, 8);
    typedef uint64_t unaligned __attribute__((aligned(1)));
    *(volatile unaligned *)(pages + PAGE - 4) = 42;
    EXPECT(*(volatile unaligned *)(pages + PAGE - 4) == 42 && !is_readable(pages) && !is_readable(pages + PAGE));
}

CASE(hot_neighbour) {
    char *pages = pinned(2 * PAGE);
    download(STREAM, pages, PAGE + HALF);
    for (int i = 0; i < 100000000; i++)
        store(pages + PAGE + HALF, 1);
    EXPECT(is_writable(pages + PAGE) && !is_readable(pages));
}

CASE(hot_large_buffer) {
    char *buffer = pinned(LARGE);
    int sampled = 0;
    for (int turn = 0; turn < 2000; turn++) {
        upload(STREAM, buffer, LARGE);
        bool whole = !is_writable(buffer + LARGE / 2) && !is_writable(buffer + LARGE / 4);
        EXPECT((whole || turn >= 8) && (!is_writable(buffer) || turn >= 512));
        sampled += !whole;
        synchronize(STREAM);
        EXPECT(is_writable(buffer) && is_writable(buffer + LARGE / 2) && is_writable(buffer + LARGE - 1));
    }
    EXPECT(sampled > 0);
    usleep(100000); // the budget fills with time
    upload(STREAM, buffer, LARGE);
    EXPECT(!is_writable(buffer));
}

CASE(routes_of_release) {
    char *page = pinned(PAGE);
    download(STREAM, page, PAGE);
    synchronize(OTHER_STREAM);
    EXPECT(!is_readable(page));
    send_pair(RECORD_EVENT_RECORD, STREAM, EVENT);
    wait_for(WAIT_EVENT, EVENT);
    EXPECT(is_writable(page));

    download(STREAM, page, PAGE);
    send_pair(RECORD_EVENT_RECORD, STREAM, EVENT);
    send_pair(RECORD_EVENT_WAIT, OTHER_STREAM, EVENT);
    upload(STREAM, page, PAGE);
    synchronize(OTHER_STREAM);
    EXPECT(is_readable(page) && !is_writable(page));

    send_pair(RECORD_HOST_FUNCTION, STREAM, TOKEN);
    send_handle(RECORD_HOST_FUNCTION_START, TOKEN);
    EXPECT(is_writable(page));
}

CASE(freed_and_mapped_again) {
    char *page = pinned(PAGE);
    download(STREAM, page, PAGE);
    free_memory(page, PAGE);
    EXPECT(mmap(page, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page);
    launch(STREAM, NULL);
    synchronize(STREAM);
    EXPECT(is_readable(page) && !is_writable(page));
}

CASE(kernel_argument) {
    char *buffer = pinned(2 * PAGE), *other = pinned(PAGE);
    launch(STREAM, buffer + 8);
    EXPECT(is_writable(other) && !is_readable(buffer + PAGE));
    store(buffer + 8, 1);
}

CASE(device_alias) {
    char *buffer = pinned(2 * PAGE);
    launch(STREAM, alias_of(buffer) + PAGE);
    EXPECT(!is_readable(buffer) && !is_readable(buffer + PAGE));
}

CASE(managed) {
    char *buffer = allocate(MEMORY_MANAGED, PAGE);
    download(STREAM, buffer, PAGE);
    load(buffer);
    synchronize(STREAM);
    EXPECT(is_writable(buffer));
}

CASE(large_batch) {
    char *result = pinned(PAGE);
    download_in_large_batch(STREAM, result, PAGE, false);
    load(result);
}

CASE(large_batch_without_memory) {
    char *result = pinned(PAGE);
    download_in_large_batch(STREAM, result, PAGE, true);
    EXPECT(is_writable(result));
}

CASE(graph_replay) {
    char *result = pinned(PAGE);
    instantiate_download(EXEC, result, PAGE);
    EXPECT(is_writable(result));
    send_pair(RECORD_GRAPH_LAUNCH, STREAM, EXEC);
    send_pair(RECORD_GRAPH_LAUNCH, OTHER_STREAM, EXEC);
    synchronize(OTHER_STREAM);
    EXPECT(is_writable(result));
    send_pair(RECORD_GRAPH_LAUNCH, STREAM, EXEC);
    load(result);
}

CASE(disabled_node) {
    char *result = pinned(PAGE);
    instantiate_download(EXEC, result, PAGE);
    send_pair(RECORD_GRAPH_LAUNCH, STREAM, EXEC);
    EXPECT(!is_readable(result));
    synchronize(STREAM);
    disable_download(EXEC);
    send_pair(RECORD_GRAPH_LAUNCH, STREAM, EXEC);
    EXPECT(is_writable(result));
}

CASE(driver_access) {
    char *page = pinned(PAGE);
    download(STREAM, page, PAGE);
    streamsan_driver_entered();
    load(page);
    streamsan_driver_left();
    upload(STREAM, page, PAGE);
    EXPECT(!is_readable(page));
}

static void *fill_as_host_function(void *page) {
    send_handle(RECORD_HOST_FUNCTION_START, TOKEN);
    store(page, 1);
    streamsan_host_function_returned();
    return NULL;
}

CASE(host_function_fills_upload) {
    char *page = pinned(PAGE);
    pthread_t thread;
    send_pair(RECORD_HOST_FUNCTION, STREAM, TOKEN);
    upload(STREAM, page, PAGE);
    EXPECT(pthread_create(&thread, NULL, fill_as_host_function, page) == 0 && pthread_join(thread, NULL) == 0);
}

CASE(early_write_after_host_function) {
    char *page = pinned(PAGE);
    pthread_t thread;
    send_pair(RECORD_HOST_FUNCTION, STREAM, TOKEN);
    upload(OTHER_STREAM, page + 64, 64);
    EXPECT(pthread_create(&thread, NULL, fill_as_host_function, page) == 0 && pthread_join(thread, NULL) == 0);
    store(page + 64, 2);
}

CASE(registered_heap) {
    char *block = malloc(4 * PAGE), *start = block + ((uintptr_t)block % PAGE ? 0 : 16);
    declare_memory(MEMORY_REGISTERED, start, 3 * PAGE);
    download(STREAM, start, 3 * PAGE);
    EXPECT(is_writable(start) && !is_readable(start + PAGE) && is_writable(start + 3 * PAGE - 1));
    synchronize(STREAM);
}

static void *register_stack(void *unused) {
    char array[4 * PAGE] = "";
    declare_memory(MEMORY_REGISTERED, array, sizeof array);
    download(STREAM, array, sizeof array);
    EXPECT(is_writable(array + 2 * PAGE));
    synchronize(STREAM);
    return unused;
}

CASE(registered_stack) {
    pthread_t thread;
    register_stack(NULL);
    EXPECT(pthread_create(&thread, NULL, register_stack, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

CASE(own_protection) {
    char *page = pinned(PAGE);
    download(STREAM, page, PAGE);
    EXPECT(mprotect(page, PAGE, PROT_READ) == 0);
    synchronize(STREAM);
    EXPECT(is_readable(page) && !is_writable(page));
}

CASE(many_watches) {
    enum { COUNT = 1500 };
    char *pages = pinned(COUNT * PAGE);
    for (int i = 0; i < COUNT; i++)
        download(STREAM, pages + i * PAGE, 8);
    synchronize(STREAM);
    for (int i = 0; i < COUNT; i++)
        EXPECT(is_writable(pages + i * PAGE));
}

CASE(unguarded) {
    char *page = pinned(PAGE);
    download(STREAM, page, PAGE);
    EXPECT(is_writable(page));
}

CASE(busy_half_then_early_read) {
    enum { SHARE = 64 * PAGE };
    char *buffer = pinned(2 * SHARE);
    launch(STREAM, buffer);
    for (int i = SHARE; i < 2 * SHARE; i++)
        store(buffer + i, 1);
    EXPECT(is_writable(buffer + 2 * SHARE - 1) && !is_readable(buffer) && !is_readable(buffer + SHARE - 1));
    load(buffer);
    synchronize(STREAM);
    launch(STREAM, buffer);
    EXPECT(!is_readable(buffer + 2 * SHARE - 1));
}

CASE(atomic_then_early_read) {
    char *page = pinned(PAGE);
    download(STREAM, page, 64);
    __atomic_fetch_add(page + 64, 1, __ATOMIC_SEQ_CST);
    load(page);
}
