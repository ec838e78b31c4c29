// The routes by which the kernel reaches guarded pages. tests/cli/guard.bats holds the verdicts.
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/guard/pretend.h"
#include "support/random.h"

enum { TARGET = 64, PAGES = 4, ROUNDS = 400 }; // the first bytes of each page are a download's target

// The program's own data, beside the download's.
struct neighbour {
    char target[TARGET];
    sem_t semaphore;
    pthread_mutex_t mutex;
    int word, ends[2];
    struct stat status;
    struct pollfd polled;
    struct iovec part;
    struct timespec time;
    char path[32], bytes[256];
};

static struct neighbour *volatile handled;

static void count_signal(int number) {
    handled->word += number == SIGUSR1;
}

int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *limit, const sigset_t *mask, size_t size);

// The signal is pending, and is handled under a mask that blocks all others.
static long wait_for_signal(struct neighbour *at, bool fortified) {
    sigset_t mask;
    handled = at;
    at->polled = (struct pollfd){.fd = -1};
    raise(SIGUSR1);
    sigfillset(&mask);
    sigdelset(&mask, SIGUSR1);
    return fortified ? __ppoll_chk(&at->polled, 1, NULL, &mask, sizeof at->polled) : ppoll(&at->polled, 1, NULL, &mask);
}

static long closed(int file) {
    return file < 0 ? -1 : close(file);
}

static long pass_through_pipe(struct neighbour *at, uint64_t *seed) {
    at->part = (struct iovec){at->bytes, (size_t)random_between(seed, 1, 99)};
    if (pipe(at->ends) != 0 || vmsplice(at->ends[1], &at->part, 1, 0) < 0 || ioctl(at->ends[0], FIONREAD, &at->word))
        return -1;
    long result = syscall(SYS_readv, at->ends[0], &(struct iovec){at->bytes + 100, 100}, 1);
    close(at->ends[0]);
    close(at->ends[1]);
    return result + at->word;
}

static long wait_for_child(struct neighbour *at) {
    pid_t child = fork();
    if (!child)
        _exit(at->bytes[0] & 7);
    return waitpid(child, &at->word, 0) == child ? at->word : -1;
}

static long random_call(struct neighbour *at, uint64_t *seed) {
    at->time = (struct timespec){.tv_nsec = 1000};
    at->bytes[0] = (char)random_next(seed);
    snprintf(at->path, sizeof at->path, "%s", random_between(seed, 0, 3) ? "/dev/null" : "/no/such/file");
    switch (random_between(seed, 0, 14)) {
    case 0:
        return closed(open(at->path, O_RDONLY));
    case 1:
        return stat(at->path, &at->status) ? -1 : (long)at->status.st_mode;
    case 2:
        return access(at->path, R_OK);
    case 3:
        return getcwd(at->bytes, sizeof at->bytes) ? (long)strlen(at->bytes) : -1;
    case 4:
        return readlink("/proc/self/exe", at->bytes, sizeof at->bytes);
    case 5:
        return pass_through_pipe(at, seed);
    case 6:
        return mlock(at->bytes, sizeof at->bytes) ? -1 : munlock(at->bytes, sizeof at->bytes);
    case 7:
        return syscall(SYS_futex, &at->word, FUTEX_WAIT, at->word + random_between(seed, 0, 1), &at->time);
    case 8:
        return sem_timedwait(&at->semaphore, &at->time);
    case 9:
        return sem_post(&at->semaphore);
    case 10:
        return pthread_mutex_trylock(&at->mutex) ? pthread_mutex_unlock(&at->mutex) + 1 : 0;
    case 11:
        return nanosleep(&at->time, NULL);
    case 12:
        return wait_for_child(at);
    case 13:
        return syscall(SYS_getcwd, random_between(seed, 0, 1) ? at->bytes : NULL, sizeof at->bytes);
    default:
        return wait_for_signal(at, random_between(seed, 0, 1));
    }
}

static struct neighbour *neighbour_in(char *page) {
    struct neighbour *at = (struct neighbour *)page;
    sem_init(&at->semaphore, 0, 0);
    pthread_mutex_init(&at->mutex, NULL);
    return at;
}

// Prints what each call gave, which must not depend on the guard. Fresh pages take the place of those given up.
CASE(random_calls) {
    const char *chosen = getenv("SEED");
    uint64_t seed = chosen ? strtoull(chosen, NULL, 10) << 32 : 0;
    struct neighbour *pages[PAGES] = {0};
    sigset_t pending;
    sigemptyset(&pending);
    sigaddset(&pending, SIGUSR1);
    sigprocmask(SIG_BLOCK, &pending, NULL);
    signal(SIGUSR1, count_signal);
    for (int round = 0; round < ROUNDS; round++) {
        struct neighbour **at = &pages[random_between(&seed, 0, PAGES - 1)];
        if (!*at || !random_between(&seed, 0, 3))
            *at = neighbour_in(pinned(PAGE));
        if (!random_between(&seed, 0, 4))
            synchronize(STREAM);
        (random_between(&seed, 0, 2) ? download : (__typeof__(&download))upload)(STREAM, *at, TARGET);
        errno = 0;
        long result = random_call(*at, &seed);
        printf("%d: %ld %d %d\n", round, result, result < 0 ? errno : 0, (*at)->word);
        fflush(stdout);
    }
}

static void *wait_on_semaphore(void *at) {
    EXPECT(sem_wait(&((struct neighbour *)at)->semaphore) == 0);
    return NULL;
}

CASE(restarted_semaphore_wait) {
    struct neighbour *at = handled = neighbour_in(pinned(PAGE));
    pthread_t waiter;
    signal(SIGUSR1, count_signal);
    pthread_create(&waiter, NULL, wait_on_semaphore, at);
    usleep(100000);
    download(STREAM, at, TARGET);
    pthread_kill(waiter, SIGUSR1);
    usleep(100000);
    sem_post(&at->semaphore);
    pthread_join(waiter, NULL);
}

CASE(asynchronous_read) {
    char *arena = pinned(2 * PAGE);
    aio_context_t queue = 0;
    struct iocb request = {.aio_fildes = (uint32_t)open("/proc/self/exe", O_RDONLY),
                           .aio_buf = (uintptr_t)arena + PAGE,
                           .aio_nbytes = PAGE},
                *list = &request;
    struct io_event done;
    launch(STREAM, arena);
    EXPECT(syscall(SYS_io_setup, 1, &queue) == 0 && syscall(SYS_io_submit, queue, 1, &list) == 1);
    EXPECT(syscall(SYS_io_getevents, queue, 1, 1, &done, NULL) == 1 && done.res == PAGE);
}

CASE(spawn_from_guarded_words) {
    struct neighbour *at = neighbour_in(pinned(PAGE));
    pid_t child;
    int status;
    snprintf(at->path, sizeof at->path, "true");
    download(STREAM, at, TARGET);
    EXPECT(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){at->path, NULL}, environ) == 0);
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

CASE(registered_huge_page) {
    enum { HUGE = 2 << 20 };
    char *start =
        mmap(NULL, HUGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        puts("no huge pages");
        return;
    }
    declare_memory(MEMORY_REGISTERED, start, HUGE);
    download_rows(STREAM, start, 1, HUGE - 1, 2);
}
