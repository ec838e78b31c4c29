#include "kernel/sass/disassembler/nvdisasm.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/sass/disassembler/listing.h"

#define INPUT_PATH "/proc/self/fd/3"
enum { INPUT_DESCRIPTOR = 3, PAUSE_MILLISECONDS = 5, HEADERS_MAX = 1 << 16, FIRST_WITH_SPECIFIC_CODE = 90 };

struct streams {
    int input, output, errors;
};

// With these it would load our probes, and be traced as part of the program.
static bool is_for_probes(const char *variable) {
    return starts_with(variable, "LD_PRELOAD=") || starts_with(variable, "CUDA_INJECTION") ||
           starts_with(variable, "NVTX_INJECTION") || starts_with(variable, "STREAMSAN_");
}

void nvdisasm_prepare(struct nvdisasm *nvdisasm, const char *path) {
    nvdisasm->path = alloc_string(path);
    for (char **variable = environ; variable && *variable; variable++)
        if (!is_for_probes(*variable))
            ARRAY_PUSH(nvdisasm->environment, alloc_string(*variable));
    ARRAY_PUSH(nvdisasm->environment, NULL);
}

void nvdisasm_free(struct nvdisasm *nvdisasm) {
    ARRAY_EACH (variable, nvdisasm->environment)
        free(*variable);
    ARRAY_FREE(nvdisasm->environment);
    free(nvdisasm->path);
}

// Its number is above those that the child's streams are moved to.
static int memory_file(void) {
    int file = memfd_create("nvdisasm", MFD_CLOEXEC);
    if (file < 0)
        return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, INPUT_DESCRIPTOR + 1);
    close(file);
    return moved;
}

static size_t size_of(int file) {
    struct stat status;
    return fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
}

static char *contents_of(int file, size_t size_max) {
    size_t size = size_of(file) < size_max ? size_of(file) : size_max;
    char *contents = alloc_zeroed(size + 1);
    if (pread(file, contents, size, 0) < 0)
        *contents = '\0';
    return contents;
}

// It has a process group of its own, so that the terminal's keys spare it, and a wrapper's children can be killed.
static pid_t start(const struct nvdisasm *nvdisasm, struct code_target target, struct streams streams) {
    char binary[] = "-b", architecture[32], no_dataflow[] = "-ndf", input[] = INPUT_PATH;
    snprintf(architecture, sizeof architecture, "SM%u%s", target.architecture,
             target.specific && target.architecture >= FIRST_WITH_SPECIFIC_CODE ? "a" : "");
    char *arguments[] = {nvdisasm->path, binary, architecture, no_dataflow, input, NULL};
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t pid;
    bool failed = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
                  posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO) ||
                  posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO) ||
                  posix_spawn_file_actions_adddup2(&actions, streams.input, INPUT_DESCRIPTOR) ||
                  posix_spawn(&pid, nvdisasm->path, &actions, &attributes, arguments, nvdisasm->environment.items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failed ? -1 : pid;
}

// Returns NULL if it succeeded.
static const char *await_end(const struct nvdisasm *nvdisasm, pid_t pid, struct streams streams, size_t output_max,
                             double seconds) {
    double deadline = seconds_now() + seconds;
    int status;
    pid_t ended;
    while (!(ended = waitpid(pid, &status, WNOHANG))) {
        bool floods = size_of(streams.output) + size_of(streams.errors) > output_max;
        if (floods || nvdisasm->cancelled || seconds_now() > deadline) {
            kill(-pid, SIGKILL);
            waitpid(pid, NULL, 0);
            return floods ? "nvdisasm printed too much" : "nvdisasm took too long";
        }
        poll(NULL, 0, PAUSE_MILLISECONDS);
    }
    if (ended == pid && WIFSIGNALED(status))
        return "nvdisasm crashed";
    return ended == pid && WEXITSTATUS(status) == 0 ? NULL : "nvdisasm refused its machine code";
}

static bool complains_of_target(int errors) {
    char *complaint = contents_of(errors, HEADERS_MAX);
    bool of_target = strstr(complaint, "for option 'binary'");
    free(complaint);
    return of_target;
}

static struct nvdisasm_result run_with(const struct nvdisasm *nvdisasm, const struct kernel_text *const *texts,
                                       size_t count, double seconds, struct streams streams) {
    bool ready = streams.input >= 0 && streams.output >= 0 && streams.errors >= 0;
    size_t output_max = HEADERS_MAX;
    for (size_t i = 0; ready && i < count; i++) {
        size_t size = texts[i]->instructions * INSTRUCTION_SIZE;
        ready = write(streams.input, texts[i]->bytes, size) == (ssize_t)size;
        output_max += texts[i]->instructions * LISTING_LINE_MAX;
    }
    pid_t pid = ready && lseek(streams.input, 0, SEEK_SET) == 0 ? start(nvdisasm, texts[0]->target, streams) : -1;
    if (pid < 0)
        return (struct nvdisasm_result){.why_not = NVDISASM_NOT_STARTED, .never_started = true};
    const char *why_not = await_end(nvdisasm, pid, streams, output_max, seconds);
    if (!why_not)
        return (struct nvdisasm_result){.output = contents_of(streams.output, output_max)};
    if (complains_of_target(streams.errors))
        return (struct nvdisasm_result){.why_not = "nvdisasm is too old for its architecture", .refused_target = true};
    return (struct nvdisasm_result){.why_not = why_not};
}

struct nvdisasm_result nvdisasm_run(const struct nvdisasm *nvdisasm, const struct kernel_text *const *texts,
                                    size_t count, double seconds) {
    int files[] = {memory_file(), memory_file(), memory_file()};
    struct nvdisasm_result result =
        run_with(nvdisasm, texts, count, seconds, (struct streams){files[0], files[1], files[2]});
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    return result;
}
