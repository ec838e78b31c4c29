// A CUDA program for the command-line tests: it takes each of its arguments as a step.
#include <cuda.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 1024, MANY = 100000, THREADS = 4, TURNS = 5000 };

CUresult fake_unmodelled_call(void);

static const char fill_ptx[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                               ".visible .entry fill(.param .u64 out) {\n"
                               ".reg .b32 %r<2>; .reg .b64 %rd<4>;\n"
                               "ld.param.u64 %rd1, [out]; mov.u32 %r1, %tid.x; mul.wide.u32 %rd2, %r1, 4;\n"
                               "add.s64 %rd3, %rd1, %rd2; st.global.u32 [%rd3], %r1; ret;\n}\n";

static CUstream new_stream(void) {
    CUstream stream;
    cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

static CUdeviceptr new_buffer(void) {
    CUdeviceptr buffer;
    cuMemAlloc(&buffer, BYTES);
    return buffer;
}

static void race(void) {
    CUdeviceptr buffer = new_buffer();
    cuMemsetD8Async(buffer, 1, BYTES, new_stream());
    cuMemsetD8Async(buffer, 2, BYTES / 2, new_stream());
}

static void clear(CUdeviceptr buffer) {
    cuMemsetD8Async(buffer, 0, BYTES, new_stream());
}

static void two_races(void) {
    CUdeviceptr one = new_buffer(), other = new_buffer();
    clear(one);
    clear(one);
    clear(other);
    clear(other);
}

static void repeat_race(void) {
    for (int i = 0; i < 5; i++)
        race();
}

static void correct(void) {
    CUdeviceptr buffer = new_buffer();
    CUstream first = new_stream();
    cuMemsetD8Async(buffer, 1, BYTES, first);
    cuStreamSynchronize(first);
    clear(buffer);
}

static CUstream launch(const char *image, CUdeviceptr buffer) {
    CUstream stream = new_stream();
    CUmodule module;
    cuModuleLoadData(&module, image);
    cuLaunchKernel((CUfunction)module, 1, 1, 1, 16, 1, 1, 0, stream, (void *[]){&buffer}, NULL);
    return stream;
}

static void race_with_kernel(const char *image) {
    CUdeviceptr buffer = new_buffer();
    launch(image, buffer);
    clear(buffer);
}

static void kernel(void) {
    race_with_kernel(fill_ptx);
}

static void copied_kernel(void) {
    static char image[sizeof fill_ptx];
    race_with_kernel(memcpy(image, fill_ptx, sizeof image));
    memset(image, 0, sizeof image);
}

static void opaque_kernel(void) {
    race_with_kernel("not PTX");
}

// The image is the file that FAKE_IMAGE names.
static const char *file_image(void) {
    static _Alignas(8) char image[1 << 16];
    const char *path = getenv("FAKE_IMAGE");
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file || !fread(image, 1, sizeof image, file))
        exit(3);
    fclose(file);
    return image;
}

static void file_kernel(void) {
    race_with_kernel(file_image());
}

static void lone_file_kernel(void) {
    cuStreamSynchronize(launch(file_image(), new_buffer()));
}

static void pageable(void) {
    static char host[BYTES];
    cuMemcpyHtoDAsync(new_buffer(), host, BYTES, new_stream());
}

static void legacy(void) {
    cuMemsetD8Async(new_buffer(), 0, BYTES, NULL);
}

static void unmodelled(void) {
    fake_unmodelled_call();
}

static void poll_in_vain(void) {
    CUstream stream = new_stream();
    for (int i = 0; i < MANY; i++)
        cuStreamQuery(stream);
}

// Several times what the ring holds.
static void *flood_own_stream(void *unused) {
    CUdeviceptr buffer = new_buffer();
    CUstream stream = new_stream();
    for (int i = 0; i < MANY / 2; i++)
        cuMemsetD8Async(buffer, 0, BYTES, stream);
    return unused;
}

static void flood(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, flood_own_stream, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void keep_errno(void) {
    errno = EDOM;
    correct();
    printf("errno %s\n", errno == EDOM ? "kept" : "lost");
}

// The child takes the remaining steps; the parent waits for it first, then does too.
static void fork_and_wait(void) {
    if (fork())
        wait(NULL);
}

// Two processes pass a token to and fro, and each makes one call while it has it.
static void take_turns(void) {
    int there[2], back[2];
    char token = 0;
    if (pipe(there) != 0 || pipe(back) != 0)
        exit(3);
    bool first = fork();
    int in = first ? back[0] : there[0], out = first ? there[1] : back[1];
    cuInit(0);
    CUdeviceptr buffer = new_buffer();
    CUstream stream = new_stream();
    if (!first && write(out, &token, 1) != 1)
        exit(3);
    for (int turn = 0; turn < TURNS && read(in, &token, 1) == 1; turn++) {
        cuMemsetD8Async(buffer, 0, BYTES, stream);
        if (write(out, &token, 1) != 1)
            exit(3);
    }
    if (!first)
        exit(0);
    wait(NULL);
}

static void daemonise(void) {
    if (fork())
        exit(0);
    setsid();
    usleep(300000);
}

static void start(void) {
    if (cuInit(0) != CUDA_SUCCESS)
        exit(3);
}

static void close_all(void) {
    closefrom(3);
}

static void stop(void) {
    raise(SIGSTOP);
}

// Leaves no memory for anyone, and then needs the probe to ask for some.
static void starve(void) {
    struct rlimit limit;
    FILE *size = fopen("/proc/self/statm", "r");
    char pages[32];
    if (!size || !fgets(pages, sizeof pages, size) || getrlimit(RLIMIT_AS, &limit) != 0)
        exit(3);
    setrlimit(RLIMIT_AS, &(struct rlimit){strtoul(pages, NULL, 10) * getpagesize(), limit.rlim_max});
    for (void *volatile block; (block = malloc(1));) // NOLINT(clang-analyzer-unix.Malloc): that is the point
        (void)block;
    kernel();
    setrlimit(RLIMIT_AS, &limit);
    fclose(size);
}

static void *run_correct(void *unused) {
    correct();
    return unused;
}

static void short_lived_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_correct, NULL);
    pthread_join(thread, NULL);
}

static void crash(void) {
    raise(SIGSEGV);
}

static void die(void) {
    raise(SIGKILL);
}

static void quit(void) {
    _exit(7);
}

static void ignore_term(void) {
    signal(SIGTERM, SIG_IGN);
}

static void race_at_exit(void) {
    atexit(race);
}

// Says so, then waits for a line or the end of its input.
static void linger(void) {
    char line[16];
    printf("lingering %d\n", getpid());
    fflush(stdout);
    if (fgets(line, sizeof line, stdin))
        printf("read %s", line);
}

#define STEP(function) \
    { #function, function }
static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    STEP(start),
    STEP(race),
    STEP(two_races),
    STEP(repeat_race),
    STEP(correct),
    STEP(kernel),
    STEP(copied_kernel),
    STEP(opaque_kernel),
    STEP(pageable),
    STEP(legacy),
    STEP(unmodelled),
    STEP(poll_in_vain),
    STEP(flood),
    STEP(keep_errno),
    STEP(fork_and_wait),
    STEP(daemonise),
    STEP(close_all),
    STEP(crash),
    STEP(die),
    STEP(quit),
    STEP(ignore_term),
    STEP(race_at_exit),
    STEP(linger),
    STEP(take_turns),
    STEP(file_kernel),
    STEP(lone_file_kernel),
    STEP(stop),
    STEP(starve),
    STEP(short_lived_thread),
};

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "exec") == 0) {
            arguments[i] = arguments[0];
            execv(arguments[0], arguments + i);
        }
        for (size_t step = 0; step < sizeof steps / sizeof *steps; step++)
            if (strcmp(arguments[i], steps[step].name) == 0)
                steps[step].run();
    }
    return 0;
}
