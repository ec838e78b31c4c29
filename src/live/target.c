#include "live/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/status.h"
#include "live/pids.h"

enum { KILL_ROUNDS = 300, KILL_PAUSE_MILLISECONDS = 10 };

static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

// What we were started with, which is what the program gets.
static struct { sigset_t mask, ignored; } inherited;

// The C library takes over signals of its own when the first thread starts, and its sigaction refuses to touch them.
// So their actions are kept from before then, in the kernel's form, whatever that is.
enum { FIRST_RESERVED = 32, RESERVED_COUNT = 2, KERNEL_MASK_BYTES = NSIG / 8 };
static struct sigaction reserved_actions[RESERVED_COUNT];

__attribute__((constructor)) static void note_reserved_actions(void) {
    for (int i = 0; i < RESERVED_COUNT; i++)
        syscall(SYS_rt_sigaction, FIRST_RESERVED + i, NULL, &reserved_actions[i], (size_t)KERNEL_MASK_BYTES);
}

// We must see our children end, and outlive an output that cannot be written.
static const struct {
    int number;
    void (*action)(int);
} own_actions[] = {{SIGCHLD, SIG_DFL}, {SIGPIPE, SIG_IGN}, {SIGXFSZ, SIG_IGN}};

static int watch_signals(void) {
    static int descriptor = -1;
    if (descriptor >= 0)
        return descriptor;
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, NOTICE_SIGNAL);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        if (!is_ignored(passed_on[i]))
            sigaddset(&watched, passed_on[i]);
    sigemptyset(&inherited.ignored);
    for (size_t i = 0; i < COUNT_OF(own_actions); i++)
        if (signal(own_actions[i].number, own_actions[i].action) == SIG_IGN)
            sigaddset(&inherited.ignored, own_actions[i].number);
    sigprocmask(SIG_BLOCK, &watched, &inherited.mask);
    // Orphans come to us, so that a daemon can be waited for and a time limit can reach it.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return descriptor = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void become_program(char *const *arguments, const int *streams, int report) {
    for (size_t i = 0; i < COUNT_OF(own_actions); i++)
        signal(own_actions[i].number, sigismember(&inherited.ignored, own_actions[i].number) ? SIG_IGN : SIG_DFL);
    for (int i = 0; i < RESERVED_COUNT; i++)
        syscall(SYS_rt_sigaction, FIRST_RESERVED + i, &reserved_actions[i], NULL, (size_t)KERNEL_MASK_BYTES);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
    for (int stream = STDIN_FILENO; streams && stream <= STDERR_FILENO; stream++)
        dup2(streams[stream], stream);
    execvp(arguments[0], arguments);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? STATUS_TOOL_FAILED : STATUS_NOT_FOUND);
}

int target_start(struct target *target, char *const *arguments, const int *streams) {
    int report[2], cause = 0;
    *target = (struct target){.signals = watch_signals(), .has_descendants = true};
    if (target->signals < 0 || pipe2(report, O_CLOEXEC) != 0 || (target->pid = fork()) < 0)
        return errno;
    if (target->pid == 0)
        become_program(arguments, streams, report[1]);
    close(report[1]);
    if (read(report[0], &cause, sizeof cause) != sizeof cause)
        cause = 0;
    close(report[0]);
    return cause;
}

// The program and its orphans are children of the main thread. Our own helpers are those of other threads.
enum { NOT_HELPERS = __WNOTHREAD };

static bool is_in_foreground(void) {
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is = terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return is;
}

// The shell watches only us. Elsewhere nobody would wake us when the program goes on.
static void stop_alike(const struct target *target) {
    if (target->may_be_halted || !is_in_foreground())
        return;
    raise(SIGTSTP);
    kill(target->pid, SIGCONT);
}

static void reap(struct target *target) {
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | NOT_HELPERS)) > 0) {
        if (pid == target->pid && WIFSTOPPED(status)) {
            stop_alike(target);
        } else if (pid == target->pid) {
            target->exited = true;
            target->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
            target->status = target->fatal_signal ? STATUS_SIGNAL_BASE + target->fatal_signal : WEXITSTATUS(status);
        }
    }
    target->has_descendants = pid == 0;
}

static void take_signal(struct target *target, const struct signalfd_siginfo *info) {
    int number = (int)info->ssi_signo;
    if (number == NOTICE_SIGNAL && info->ssi_code == SI_QUEUE && info->ssi_int >= NOTICE_UNREACHABLE &&
        info->ssi_int < NOTICE_LIMIT)
        target->notices |= notice_bit((enum control_notice)info->ssi_int);
    // The terminal's keys, and what the program's own processes send, go to the whole group: it has those already.
    if (number == SIGCHLD || number == NOTICE_SIGNAL ||
        (info->ssi_code != SI_KERNEL && pid_is_descendant((pid_t)info->ssi_pid)))
        return;
    if (!(info->ssi_code == SI_KERNEL && number != SIGHUP) && !target->exited)
        kill(target->pid, number);
    target->interruptions += number != SIGUSR1 && number != SIGUSR2;
    target->saw_sigint |= number == SIGINT;
}

void target_update(struct target *target) {
    struct signalfd_siginfo info;
    while (read(target->signals, &info, sizeof info) == sizeof info)
        take_signal(target, &info);
    reap(target);
}

static bool is_child(pid_t pid) {
    siginfo_t info;
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT | NOT_HELPERS) == 0;
}

static void kill_children(void) {
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        long pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0 && is_child((pid_t)pid))
            kill((pid_t)pid, SIGKILL);
    }
    closedir(processes);
}

// Each round makes the next generation our children.
void target_kill_all(struct target *target) {
    if (!target->exited)
        kill(target->pid, SIGKILL);
    for (int round = 0; round < KILL_ROUNDS && target->has_descendants; round++) {
        kill_children();
        poll(NULL, 0, KILL_PAUSE_MILLISECONDS);
        reap(target);
    }
}

void target_wait(struct target *target) {
    for (target_update(target); !target->exited; target_update(target))
        poll(&(struct pollfd){.fd = target->signals, .events = POLLIN}, 1, -1);
}

// The program has left its own core, if any.
void target_die_alike(const struct target *target) {
    sigset_t fatal;
    if (!target->fatal_signal)
        return;
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0);
    signal(target->fatal_signal, SIG_DFL);
    sigemptyset(&fatal);
    sigaddset(&fatal, target->fatal_signal);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(target->fatal_signal);
}
