// Many buffers, tight loops and crowded pages.
#include <pthread.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "cli/guard/pretend.h"

enum { SMALL = 128, MANY = 100000, TIGHT_TURNS = 20000 };

static void forget(char *start) {
    struct memory_record record = {{.type = RECORD_FREE}, streamsan_call("cuMemFreeHost"), .address = (uintptr_t)start};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

static bool is_guarded_by_launch(char *start) {
    launch(STREAM, start);
    bool guarded = !is_readable(start);
    synchronize(OTHER_STREAM);
    send_pair(RECORD_EVENT_RECORD, STREAM, EVENT);
    synchronize(STREAM);
    return guarded;
}

CASE(many_buffers_in_any_order) {
    static bool is_live[MANY];
    char *slab = mmap(NULL, (size_t)MANY * SMALL, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < MANY; i++) {
        declare_memory(MEMORY_PINNED, slab + i * SMALL, SMALL);
        is_live[i] = true;
    }
    EXPECT(is_guarded_by_launch(slab + (size_t)(MANY - 1) * SMALL));
    for (uint64_t turn = 0; turn < MANY; turn++) {
        // The first half of the turns empty whole leaves, and the rest fill some again.
        size_t i = turn < MANY / 2 ? turn + MANY / 4 : hash_word(turn, 1) % MANY;
        if (is_live[i])
            forget(slab + i * SMALL);
        else
            declare_memory(MEMORY_PINNED, slab + i * SMALL, SMALL);
        is_live[i] = !is_live[i];
    }
    for (size_t i = 0; i < MANY; i += 97)
        EXPECT(is_guarded_by_launch(slab + i * SMALL) == is_live[i]);
}

// Returns in how many turns the page was guarded.
static int download_in_loop(bool waits_at_once, int turn_that_reads) {
    char *page = pinned(PAGE);
    int guarded = 0;
    for (int turn = 0; turn < TIGHT_TURNS; turn++) {
        download(STREAM, page, SMALL);
        guarded += !is_readable(page);
        if (turn == turn_that_reads)
            load(page);
        if (!waits_at_once)
            send_pair(RECORD_EVENT_RECORD, STREAM, EVENT);
        synchronize(STREAM);
    }
    return guarded;
}

// A slow machine may afford every turn.
CASE(download_and_wait) {
    EXPECT(download_in_loop(true, -1) > 1024);
}

CASE(download_and_wait_with_one_early_read) {
    download_in_loop(true, 1000);
}

CASE(download_and_more_work_with_one_early_read) {
    EXPECT(download_in_loop(false, TIGHT_TURNS - 1) == TIGHT_TURNS);
}

static void *fill_own_buffer(void *buffer) {
    for (int i = 0; i < 2000; i++)
        store((char *)buffer + i % SMALL, 1);
    return NULL;
}

// Returns whether the page was still guarded.
static bool crowd_page(char *page, bool reads_early) {
    pthread_t neighbour;
    download(STREAM, page, SMALL);
    EXPECT(pthread_create(&neighbour, NULL, fill_own_buffer, page + PAGE / 2) == 0 &&
           pthread_join(neighbour, NULL) == 0);
    bool guarded = !is_readable(page);
    if (reads_early)
        load(page);
    synchronize(STREAM);
    return guarded;
}

CASE(crowded_page) {
    char *page = pinned(PAGE), *quiet = pinned(PAGE);
    for (int turn = 0; turn < 8; turn++)
        EXPECT(crowd_page(page, false) == (turn < 4));
    for (int turn = 0; turn < 8; turn++) {
        download(STREAM, quiet, SMALL);
        EXPECT(!is_readable(quiet));
        synchronize(STREAM);
    }
}

CASE(crowded_page_with_early_read) {
    crowd_page(pinned(PAGE), true);
}

CASE(watch_after_many_idle_waits) {
    char *page = pinned(PAGE);
    for (int turn = 0; turn < 1000; turn++) {
        send_pair(RECORD_EVENT_RECORD, STREAM, EVENT);
        wait_for(WAIT_EVENT, EVENT);
    }
    download(STREAM, page, SMALL);
    wait_for(WAIT_EVENT, EVENT);
    EXPECT(!is_readable(page));
    send_pair(RECORD_EVENT_RECORD, STREAM, EVENT);
    wait_for(WAIT_EVENT, EVENT);
    EXPECT(is_readable(page));
}

static void launch_run(uint64_t stream) {
    for (int i = 0; i < 3; i++)
        launch(stream, NULL);
}

CASE(runs_of_launches) {
    char *host = pinned(PAGE), *other = pinned(PAGE);
    download(OTHER_STREAM, other, PAGE);
    launch_run(STREAM);
    send_pair(RECORD_EVENT_RECORD, STREAM, EVENT);
    launch_run(STREAM);
    launch(STREAM, host);
    launch_run(STREAM);
    wait_for(WAIT_EVENT, EVENT);
    EXPECT(!is_readable(host));
    synchronize(STREAM);
    EXPECT(is_readable(host) && !is_readable(other));
    synchronize(OTHER_STREAM);
}
