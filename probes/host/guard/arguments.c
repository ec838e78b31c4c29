// The C library's other calls that hand the kernel a pointer. Their buffers are lent to it, and not checked: paths and
// small structs are no GPU's data, but may lie beside it.
#include <errno.h>
#include <linux/futex.h>

#include "arch/machine.h"
#include "host/guard/blind_spots.h"
#include "host/guard/buffers.h"
#include "host/guard/loans.h"
#include "runtime/interpose.h"

// `count` is how many arguments there are up to the last pointer. What follows may be junk.
#define BORROWS(name, count)                                                \
    HOOK(long, name, WORDS) {                                               \
        struct loan loan = {.call = #name};                                 \
        loan_open_arguments(&loan, (uintptr_t[]){a, b, c, d, e, f}, count); \
        long result = CALL_NEXT(name);                                      \
        loan_end(&loan);                                                    \
        return result;                                                      \
    }
#define WITH_64(name, count) BORROWS(name, count) BORROWS(name##64, count)

// A name whose versions behave differently, or that has no default one, cannot have a row.
// clang-format off
WITH_64(open, 1)      WITH_64(openat, 2)     WITH_64(creat, 1)      WITH_64(fopen, 1)      WITH_64(freopen, 1)
BORROWS(__open_2, 1)  BORROWS(__open64_2, 1) BORROWS(__openat_2, 2) BORROWS(__openat64_2, 2)
WITH_64(stat, 2)      WITH_64(lstat, 2)      WITH_64(fstat, 2)      WITH_64(fstatat, 3)    BORROWS(statx, 5)
WITH_64(statfs, 2)    WITH_64(fstatfs, 2)    WITH_64(truncate, 1)   WITH_64(fcntl, 3)      WITH_64(sendfile, 3)
BORROWS(access, 1)    BORROWS(faccessat, 2)  BORROWS(chdir, 1)      BORROWS(chmod, 1)      BORROWS(opendir, 1)
BORROWS(mkdir, 1)     BORROWS(mkdirat, 2)    BORROWS(rmdir, 1)      BORROWS(unlink, 1)     BORROWS(unlinkat, 2)
BORROWS(remove, 1)    BORROWS(rename, 2)     BORROWS(renameat, 4)   BORROWS(link, 2)       BORROWS(symlink, 2)
BORROWS(readlink, 2)  BORROWS(readlinkat, 3) BORROWS(__readlink_chk, 2)  BORROWS(__readlinkat_chk, 3)
BORROWS(getcwd, 1)    BORROWS(__getcwd_chk, 1)  BORROWS(getdents64, 2)   BORROWS(memfd_create, 1)
BORROWS(splice, 4)    BORROWS(copy_file_range, 4)  BORROWS(getentropy, 1)
BORROWS(mlock, 1)     BORROWS(mlock2, 1)     BORROWS(madvise, 1)    BORROWS(mincore, 3)
BORROWS(pipe, 1)      BORROWS(pipe2, 1)      BORROWS(socketpair, 4) BORROWS(bind, 2)       BORROWS(connect, 2)
BORROWS(accept, 3)    BORROWS(accept4, 3)    BORROWS(getsockname, 3)  BORROWS(getpeername, 3)
BORROWS(getsockopt, 5)  BORROWS(setsockopt, 4)  BORROWS(eventfd_read, 2)
BORROWS(poll, 1)      BORROWS(__poll_chk, 1) BORROWS(select, 5)     BORROWS(epoll_wait, 2) BORROWS(epoll_ctl, 4)
BORROWS(wait, 1)      BORROWS(waitpid, 2)    BORROWS(wait4, 4)      BORROWS(waitid, 3)
BORROWS(nanosleep, 2) BORROWS(clock_nanosleep, 4)  BORROWS(getrusage, 2)  WITH_64(getrlimit, 2)
BORROWS(uname, 1)     BORROWS(sysinfo, 1)    BORROWS(times, 1)
BORROWS(msgsnd, 2)    BORROWS(msgrcv, 2)     BORROWS(mq_send, 2)    BORROWS(mq_receive, 4)
    // clang-format on

    // The kernel reads the word again whenever it restarts the wait, and the callers abort if that fails.
    static void lend_lock_word(struct loan *loan, uintptr_t word) {
    if (buffers_exist())
        loan_open(loan, (const void *)word, 1);
    if (loan->opened)
        blind_spots_count(BLIND_LOCK_WORD);
}

#define SLEEPS_ON_WORD(name)                \
    HOOK(int, name, WORDS) {                \
        struct loan loan = {.call = #name}; \
        lend_lock_word(&loan, a);           \
        int result = CALL_NEXT(name);       \
        loan_end(&loan);                    \
        return result;                      \
    }

SLEEPS_ON_WORD(sem_wait)
SLEEPS_ON_WORD(sem_timedwait)
SLEEPS_ON_WORD(sem_clockwait)

// Its argument may hold further pointers, and so it is tried again if it meets a page that it cannot use.
HOOK(int, ioctl, WORDS) {
    struct loan loan = {.call = "ioctl"};
    loan_open_arguments(&loan, &c, 1);
    int result = CALL_NEXT(ioctl);
    if (result == -1 && errno == EFAULT && loan_open_everything(&loan))
        result = CALL_NEXT(ioctl);
    loan_end(&loan);
    return result;
}

#ifdef __x86_64__
enum { LARGEST_ERROR = 4095 };

// It makes the call itself: allocators use it before a symbol can be looked up.
SHIM_EXPORT long any_system_call(long number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                                 uintptr_t f) __asm__("syscall");
long any_system_call(long number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f) {
    const uintptr_t words[] = {a, b, c, d, e, f};
    struct loan loan = {.call = "syscall"};
    if (number == SYS_futex && (int)b != FUTEX_WAKE_PRIVATE)
        lend_lock_word(&loan, a);
    else if (number != SYS_futex)
        loan_open_arguments(&loan, words, sizeof words / sizeof *words);
    long result = machine_system_call(number, words);
    if (result == -EFAULT && loan_open_everything(&loan))
        result = machine_system_call(number, words);
    loan_end(&loan);
    if ((number == SYS_io_setup || number == SYS_io_uring_setup) && result >= 0)
        loan_everything_for_good();
    if (result >= 0 || result < -LARGEST_ERROR)
        return result;
    errno = (int)-result;
    return -1;
}
#endif
