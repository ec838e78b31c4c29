// Every way to start a program gives it our variables back. The C library's forms do not pass through each other's
// hooks, so each has its own.
#include <alloca.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/children/environment.h"
#include "host/guard/loans.h"
#include "host/guard/protection.h"
#include "runtime/interpose.h"

#define RESTORE(environment)                            \
    size_t room = environment_room_needed(environment); \
    if (room)                                           \
    (environment) = environment_restore(environment, alloca(room))

// Any of the words may lie on a guarded page. A child of vfork could not guard its parent's pages again afterwards.
static bool may_succeed_unguarded(int result) {
    if ((result == -1 ? errno : result) != EFAULT || !protection_was_used())
        return false;
    loan_everything_for_good();
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` is a list
#define STARTS(name, parameters, arguments)                                      \
    HOOK(int, name, parameters) {                                                \
        RESTORE(environment);                                                    \
        int result = next_##name() arguments;                                    \
        return may_succeed_unguarded(result) ? next_##name() arguments : result; \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define VECTORS char *const *words, char *const *environment
#define SPAWNS(name)                                                                                  \
    STARTS(name, (pid_t * pid, const char *path, const void *actions, const void *settings, VECTORS), \
           (pid, path, actions, settings, words, environment))

STARTS(execve, (const char *path, VECTORS), (path, words, environment))
STARTS(execvpe, (const char *path, VECTORS), (path, words, environment))
STARTS(fexecve, (int file, VECTORS), (file, words, environment))
STARTS(execveat, (int folder, const char *path, VECTORS, int flags), (folder, path, words, environment, flags))
SPAWNS(posix_spawn)
SPAWNS(posix_spawnp)

HOOK(int, execv, (const char *path, char *const *words)) {
    return hook_execve(path, words, environ);
}

HOOK(int, execvp, (const char *path, char *const *words)) {
    return hook_execvpe(path, words, environ);
}

static int start_listed(execve_function *start, const char *path, const char *first, va_list rest,
                        bool environment_follows) {
    va_list counting;
    size_t count = 1;
    va_copy(counting, rest);
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **words = alloca(count * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(rest, char *);
    return start(path, words, environment_follows ? va_arg(rest, char **) : environ);
}

#define LISTS(name, start, environment_follows)                                   \
    HOOK(int, name, (const char *path, const char *first, ...)) {                 \
        va_list rest;                                                             \
        va_start(rest, first);                                                    \
        int result = start_listed(start, path, first, rest, environment_follows); \
        va_end(rest);                                                             \
        return result;                                                            \
    }

LISTS(execl, hook_execve, false)
LISTS(execlp, hook_execvpe, false)
LISTS(execle, hook_execve, true)

// These two take the process's own environment, so that is mended, for good.
static void restore_own(void) {
    size_t room = environment_room_needed(environ);
    if (room)
        environ = environment_restore(environ, alloc_zeroed(room));
}

HOOK(int, system, (const char *command)) {
    restore_own();
    return next_system()(command);
}

HOOK(FILE *, popen, (const char *command, const char *mode)) {
    restore_own();
    return next_popen()(command, mode);
}
