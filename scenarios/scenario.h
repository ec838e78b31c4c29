// What every scenario shares. README.md states the header that gives a scenario's verdict.
// Only C headers are included: the C++ library would double the time that the suite takes to compile.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const int N = 256;
const size_t BYTES = N * sizeof(int);

// Takes the status of the runtime, the driver or a library: all use 0 for success.
#define CHECK(call) check_status((call), __FILE__, __LINE__)

inline void check_status(int status, const char *file, int line) {
    if (status == 0)
        return;
    fprintf(stderr, "%s:%d: call failed with status %d\n", file, line, status);
    exit(3);
}

const long long CYCLES_PER_MS = 1750000;

__device__ inline void spin_ms(int ms) {
    for (long long begin = clock64(); clock64() - begin < ms * CYCLES_PER_MS;) {
    }
}

// Holds its stream back, so that work which is not ordered after it overtakes it.
__global__ void delay() {
    spin_ms(20);
}
__global__ void fill(int *dst, int value) {
    dst[threadIdx.x] = value;
}
__global__ void copy(int *dst, const int *src) {
    dst[threadIdx.x] = src[threadIdx.x];
}
__global__ void increment(int *data) {
    data[threadIdx.x] += 1;
}

// Says whether to run the buggy form. It also loads the shared kernels and those given, since lazy loading at a first
// launch can stall the host and so hide the bug.
template <class... Kernel> bool start(int argc, char **argv, Kernel... own_kernels) {
    if (argc != 2 || (strcmp(argv[1], "bug") != 0 && strcmp(argv[1], "fixed") != 0)) {
        fprintf(stderr, "usage: %s bug|fixed\n", argv[0]);
        exit(2);
    }
    const void *kernels[] = {(void *)delay, (void *)fill, (void *)copy, (void *)increment, (void *)own_kernels...};
    cudaFuncAttributes attributes;
    for (const void *kernel : kernels)
        CHECK(cudaFuncGetAttributes(&attributes, kernel));
    return strcmp(argv[1], "bug") == 0;
}

inline int finish(bool ok) {
    CHECK(cudaGetLastError());
    puts(ok ? "result: ok" : "result: wrong");
    return 0;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

inline cudaEvent_t new_event() {
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

// Orders the later work of one stream after the work that another has been given so far.
inline void wait_for(cudaStream_t waiter, cudaStream_t awaited) {
    cudaEvent_t reached = new_event();
    CHECK(cudaEventRecord(reached, awaited));
    CHECK(cudaStreamWaitEvent(waiter, reached));
}

inline int *set_all(int *host, int value, int count = N) {
    for (int i = 0; i < count; i++)
        host[i] = value;
    return host;
}

inline bool all_equal(const int *host, int value, int count = N) {
    for (int i = 0; i < count; i++)
        if (host[i] != value)
            return false;
    return true;
}

inline int *new_pinned(int value = 0, int count = N) {
    int *host;
    CHECK(cudaMallocHost(&host, count * sizeof(int)));
    return set_all(host, value, count);
}

// Synchronises the device, so it belongs before the work that is meant to race.
inline int *new_device(int value = 0, int count = N) {
    int *device, *host = set_all(new int[count], value, count);
    CHECK(cudaMalloc(&device, count * sizeof(int)));
    CHECK(cudaMemcpy(device, host, count * sizeof(int), cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    delete[] host;
    return device;
}

inline bool host_holds(const int *host, int value, int count = N) {
    CHECK(cudaDeviceSynchronize());
    return all_equal(host, value, count);
}

inline bool device_holds(const int *device, int value, int count = N) {
    int *host = new int[count];
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost));
    bool holds = all_equal(host, value, count);
    delete[] host;
    return holds;
}

inline void sleep_ms(int ms) {
    usleep(ms * 1000);
}

class Thread {
    pthread_t id;

    template <class Work> static void *run(void *work) {
        (*(Work *)work)();
        delete (Work *)work;
        return nullptr;
    }

  public:
    template <class Work> explicit Thread(Work work) {
        CHECK(pthread_create(&id, nullptr, run<Work>, new Work(work)));
    }
    void join() {
        CHECK(pthread_join(id, nullptr));
    }
};

// Forces an order between threads, by means that CUDA does not see.
class Signal {
    sem_t semaphore;

  public:
    Signal() {
        CHECK(sem_init(&semaphore, 0, 0));
    }
    void send() {
        CHECK(sem_post(&semaphore));
    }
    void await() {
        CHECK(sem_wait(&semaphore));
    }
    bool await_seconds(int seconds) {
        timespec deadline = {time(nullptr) + seconds, 0};
        return sem_timedwait(&semaphore, &deadline) == 0;
    }
};
