// The guard among the target's signals, threads, children and system calls. tests/cli/guard.bats holds the verdicts.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/guard/pretend.h"

enum { HALF = PAGE / 2, THREADS = 8, BLOCK = 16 * PAGE };

static char *shared, *forbidden;
static sigjmp_buf recovery;
static volatile sig_atomic_t caught;

static char *page_with_download(void) {
    char *page = pinned(PAGE);
    download(STREAM, page, HALF);
    return page;
}

static char *forbidden_page(void) {
    return mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void run_threads(int count, void *(*work)(void *)) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < count; i++)
        EXPECT(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < count; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
}

static void recover(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    caught += info->si_addr == forbidden;
    store(shared + HALF, 1);
    siglongjmp(recovery, 1);
}

static void install_recovery(void) {
    struct sigaction action = {.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, old;
    sigfillset(&action.sa_mask);
    EXPECT(sigaction(SIGSEGV, &action, &old) == 0 && old.sa_handler == SIG_DFL);
}

static void fault_twice_then_race(void) {
    struct sigaction present;
    EXPECT(sigaction(SIGSEGV, NULL, &present) == 0 && present.sa_sigaction == recover);
    forbidden = forbidden_page();
    sigsetjmp(recovery, true);
    if (caught < 2)
        store(forbidden, 1);
    load(shared);
    EXPECT(caught == 2);
}

CASE(handler_before) {
    install_recovery();
    shared = page_with_download();
    fault_twice_then_race();
}

CASE(handler_after) {
    shared = page_with_download();
    install_recovery();
    fault_twice_then_race();
}

// As Python does before it runs another program.
// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
CASE(handler_reset_after_vfork) {
    shared = page_with_download();
    install_recovery();
    if (vfork() == 0)
        _exit(signal(SIGSEGV, SIG_DFL) == SIG_ERR);
    fault_twice_then_race();
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)

CASE(crash) {
    page_with_download();
    store(forbidden_page(), 1);
}

CASE(jump_into_guarded_page) {
    char *page = page_with_download();
    ((void (*)(void))(page + HALF))();
}

static void crash_again(int number) {
    (void)number;
    if (++caught > 1)
        _exit(3);
    store(forbidden, 1);
}

CASE(crash_in_handler) {
    page_with_download();
    forbidden = forbidden_page();
    signal(SIGSEGV, crash_again);
    store(forbidden, 1);
}

CASE(sent_trap) {
    page_with_download();
    raise(SIGTRAP);
}

static void leave_overflow(int number) {
    siglongjmp(recovery, number);
}

static int overflow(int depth) {
    volatile char frame[512] = {(char)depth};
    return depth < 0 ? 0 : overflow(depth + 1) + frame[0];
}

CASE(stack_overflow_handler) {
    static char stack[64 << 10];
    shared = page_with_download();
    EXPECT(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    EXPECT(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave_overflow, .sa_flags = SA_ONSTACK}, NULL) == 0);
    if (!sigsetjmp(recovery, true))
        EXPECT(overflow(0) == -1);
    load(shared);
}

static void *touch_with_signals_blocked(void *unused) {
    sigset_t all, present;
    sigfillset(&all);
    EXPECT(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    load(shared);
    EXPECT(pthread_sigmask(SIG_BLOCK, NULL, &present) == 0);
    EXPECT(sigismember(&present, SIGSEGV) && sigismember(&present, SIGTRAP) && sigismember(&present, SIGINT));
    return unused;
}

CASE(signals_blocked) {
    shared = page_with_download();
    run_threads(1, touch_with_signals_blocked);
}

static void touch_other_half(int number) {
    store(shared + HALF, (char)number);
}

CASE(access_in_masked_handler) {
    struct sigaction action = {.sa_handler = touch_other_half}, present;
    sigset_t mask;
    sigfillset(&action.sa_mask);
    EXPECT(sigaction(SIGUSR1, &action, NULL) == 0);
    shared = page_with_download();
    raise(SIGUSR1);
    EXPECT(load(shared + HALF) == SIGUSR1);
    EXPECT(sigaction(SIGUSR1, NULL, &present) == 0 && sigismember(&present.sa_mask, SIGSEGV));
    EXPECT(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigisemptyset(&mask));
}

// Thread 0 guards and releases the page all the while.
static void *count_or_copy(void *index) {
    static atomic_int finished;
    volatile int *counter = (volatile int *)(shared + HALF) + (intptr_t)index;
    while (!index && finished < THREADS - 1) {
        download(STREAM, shared, HALF);
        sched_yield();
        synchronize(STREAM);
    }
    for (int i = 0; index && i < 2000; i++) {
        ++*counter;
        sched_yield();
    }
    finished += index != NULL;
    EXPECT(!index || *counter == 2000);
    return NULL;
}

CASE(many_threads) {
    shared = pinned(PAGE);
    run_threads(THREADS, count_or_copy);
}

static void *read_own_byte(void *index) {
    load(shared + (intptr_t)index);
    return NULL;
}

CASE(many_threads_race) {
    shared = page_with_download();
    run_threads(THREADS, read_own_byte);
}

static void *contend(void *unused) {
    for (int i = 0; i < 200; i++) {
        pthread_mutex_lock((pthread_mutex_t *)(shared + HALF));
        usleep(10);
        pthread_mutex_unlock((pthread_mutex_t *)(shared + HALF));
    }
    return unused;
}

CASE(mutex_on_page) {
    shared = page_with_download();
    run_threads(3, contend);
}

static void await_success(pid_t child) {
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

// As a data loader's worker does, it has a handler of its own.
CASE(fork_child_reads_early) {
    char *page = page_with_download();
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, _exit);
        _exit(load(page)); // in the child
    }
    await_success(child);
}

CASE(fork_child_saves_early) {
    char *page = page_with_download();
    pid_t child = fork();
    if (child == 0)
        _exit(fwrite(page, 1, HALF, tmpfile()) != HALF);
    await_success(child);
}

CASE(fork_child_is_told) {
    char *page = page_with_download(), *source = pinned(PAGE), token = 0;
    int ends[2];
    upload(STREAM, source, PAGE);
    EXPECT(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(!is_writable(source) || load(page + HALF) || read(ends[0], &token, 1) != 1 || load(page));
    synchronize(STREAM);
    EXPECT(write(ends[1], &token, 1) == 1);
    await_success(child);
}

// Makes each kind of call once, on bytes that start at `offset` in a block whose first 8 are being downloaded.
// Each has a download of its own, since the command reports one host race for each.
static void exchange_all_ways(size_t offset) {
    char *block = pinned(BLOCK), *bytes = block + offset;
    size_t size = 4 * PAGE;
#define DURING_DOWNLOAD(works) (download(STREAM, block, 8), EXPECT((works) && !is_readable(block)), synchronize(STREAM))
    int ends[2];
    struct iovec part = {bytes, size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    FILE *file = tmpfile();
    ssize_t all = (ssize_t)size;
    EXPECT(file && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    DURING_DOWNLOAD(write(ends[0], bytes, size) == all);
    DURING_DOWNLOAD(read(ends[1], bytes, size) == all);
    DURING_DOWNLOAD(writev(ends[0], &part, 1) == all);
    DURING_DOWNLOAD(readv(ends[1], &part, 1) == all);
    DURING_DOWNLOAD(send(ends[0], bytes, size, 0) == all);
    DURING_DOWNLOAD(recv(ends[1], bytes, size, 0) == all);
    DURING_DOWNLOAD(sendmsg(ends[0], &message, 0) == all);
    DURING_DOWNLOAD(recvmsg(ends[1], &message, 0) == all);
    DURING_DOWNLOAD(pwrite(fileno(file), bytes, size, 0) == all);
    DURING_DOWNLOAD(pread(fileno(file), bytes, size, 0) == all);
    DURING_DOWNLOAD(fwrite(bytes, 1, size, file) == size && fseek(file, 0, SEEK_SET) == 0);
    DURING_DOWNLOAD(fread(bytes, 1, size, file) == size);
    fclose(file);
}

CASE(system_calls_race) {
    exchange_all_ways(0);
}

CASE(system_calls_beside) {
    exchange_all_ways(8);
}

CASE(short_read) {
    char *page = pinned(PAGE);
    int ends[2];
    download(STREAM, page + HALF, HALF);
    EXPECT(pipe(ends) == 0 && write(ends[1], "abc", 3) == 3 && read(ends[0], page, PAGE) == 3);
}

static void *read_other_half(void *ends) {
    EXPECT(read(*(int *)ends, shared + HALF, HALF) == 1);
    return NULL;
}

CASE(read_blocks_while_work_is_queued) {
    int ends[2];
    shared = pinned(PAGE);
    EXPECT(pipe(ends) == 0);
    pthread_t reader;
    EXPECT(pthread_create(&reader, NULL, read_other_half, ends) == 0);
    usleep(50000);
    download(STREAM, shared, HALF);
    EXPECT(write(ends[1], "x", 1) == 1 && pthread_join(reader, NULL) == 0 && !is_readable(shared));
}
