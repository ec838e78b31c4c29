// c_target CASE [LIBRARY]: calls functions in each of the ways that C has.
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/array.h"
#include "cli/codelets/target.h"

static const char *library_path;
static volatile int one = 1;

static NOT_INLINED void simple(void) {
    mark("work");
    errno = EDOM;
}

static NOT_INLINED int errno_at_entry(void) {
    return *(volatile int *)&errno;
}

static void case_simple(void) {
    simple();
    REQUIRE(errno_at_entry() == EDOM);
    mark("after");
}

struct large {
    long words[600];
};

static NOT_INLINED long double arguments(struct large large, int count, ...) {
    long double sum = large.words[599];
    va_list rest;
    va_start(rest, count);
    while (count--)
        sum += va_arg(rest, double) * (double)va_arg(rest, long);
    va_end(rest);
    return sum;
}

static void case_arguments(void) {
    struct large large = {.words[599] = 1000L * one};
    REQUIRE(arguments(large, 9, .5, 2L, .5, 4L, .5, 6L, .5, 8L, .5, 10L, .5, 12L, .5, 14L, .5, 16L, .5, 18L) == 1045);
}

static NOT_INLINED void recursive(int depth) {
    if (depth)
        recursive(depth - 1);
    mark("work");
}

static void case_recursion(void) {
    recursive(2 * one);
}

void inner(void), outer(void), caller(void);

NOT_INLINED void inner(void) {
    mark_stack();
    one = 1;
}

NOT_INLINED void outer(void) {
    inner();
    one = 1;
}

NOT_INLINED void caller(void) {
    // The unwinder takes another path once it knows the frames.
    for (int i = 0; i < 2 * one; i++)
        outer();
}

static jmp_buf target;

static NOT_INLINED void jumper(void) {
    mark("work");
    if (one)
        longjmp(target, 1);
}

static NOT_INLINED void jump_catcher(void) {
    if (!setjmp(target))
        jumper();
    mark("caught");
}

static void case_long_jump(void) {
    jump_catcher();
    if (!setjmp(target))
        jumper();
    mark("after");
}

static void *call_often(void *unused) {
    for (int i = 0; i < 200; i++)
        recursive(one);
    return unused;
}

static void case_threads(void) {
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, call_often, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

static NOT_INLINED void *thread_ender(void *result) {
    mark("work");
    pthread_exit(result);
}

static void case_thread_exit(void) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, thread_ender, &result);
    pthread_join(thread, &result);
    REQUIRE(result == &result);
    mark("after");
}

static void on_trap(int signal_number) {
    (void)signal_number;
    simple();
}

static NOT_INLINED void trapper(void) {
    raise(SIGTRAP);
    mark("resumed");
}

static void case_signal(void) {
    struct sigaction ours = {.sa_handler = on_trap}, before;
    REQUIRE(sigaction(SIGTRAP, &ours, &before) == 0 && before.sa_handler == SIG_DFL);
    trapper();
}

static ucontext_t scheduler, fiber;

static NOT_INLINED void yielder(void) {
    swapcontext(&fiber, &scheduler);
    mark("resumed");
}

static NOT_INLINED void starts_fiber(void) {
    static char stack[1 << 18];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, yielder, 0);
    swapcontext(&scheduler, &fiber);
}

static void case_fibers(void) {
    starts_fiber();
    simple();
    swapcontext(&scheduler, &fiber);
    mark("after");
}

static void case_library(void) {
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(library_path, RTLD_NOW);
        REQUIRE(library);
        ((void (*)(void))dlsym(library, "plugin_run"))();
        dlclose(library);
    }
}

static sem_t entered, may_return;

static NOT_INLINED void *early_waiter(void *unused) {
    sem_post(&entered);
    sem_wait(&may_return);
    return unused;
}

static NOT_INLINED void early_starter(void) {
    streamsan_start();
    mark("work");
}

static void case_early(void) {
    pthread_t thread;
    sem_init(&entered, 0, 0);
    sem_init(&may_return, 0, 0);
    simple();
    pthread_create(&thread, NULL, early_waiter, NULL);
    sem_wait(&entered);
    early_starter();
    sem_post(&may_return);
    pthread_join(thread, NULL);
}

static NOT_INLINED void early_forker(void) {
    if (fork() == 0)
        early_starter();
    else
        wait(NULL);
}

// prologues.S
long starts_with_call(long), starts_with_indirect_call(long), starts_with_load(void), starts_with_branch(long);
long starts_with_store(void), tail_caller(long), loops_to_start(long), loops_into_start(long), too_short(long);
long keeps_registers(void);

static void case_prologues(void) {
    REQUIRE(starts_with_call(1) == 3);
    REQUIRE(starts_with_indirect_call(1) == 3);
    REQUIRE(starts_with_load() == 42);
    REQUIRE(starts_with_store() == 7);
    REQUIRE(starts_with_branch(0) == 10 && starts_with_branch(1) == 20);
}

static void case_tail_calls(void) {
    REQUIRE(tail_caller(1) == 2);
    REQUIRE(loops_to_start(1000) == 0);
}

static void case_refused(void) {
    REQUIRE(loops_into_start(3) == 3 && too_short(5) == 5);
}

static void case_registers(void) {
    REQUIRE(keeps_registers() == 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 + 10);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"simple", case_simple},
        {"arguments", case_arguments},
        {"recursion", case_recursion},
        {"stack", caller},
        {"long-jump", case_long_jump},
        {"threads", case_threads},
        {"thread-exit", case_thread_exit},
        {"signal", case_signal},
        {"fibers", case_fibers},
        {"library", case_library},
        {"early", case_early},
        {"early-fork", early_forker},
        {"prologues", case_prologues},
        {"tail-calls", case_tail_calls},
        {"refused", case_refused},
        {"registers", case_registers},
    };
    REQUIRE(argc > 1);
    library_path = argv[2];
    if (!strstr(argv[1], "early"))
        REQUIRE(streamsan_start());
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    return 2;
}
