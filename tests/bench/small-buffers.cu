// Small pinned buffers, where the page guard weighs most.
#include <vector>

#include "workloads.h"

const int WORDS = 32;
const size_t SMALL_BYTES = WORDS * sizeof(int);

// The unit is one download and the wait for it.
static double download_and_wait() {
    int *host = new_pinned(0, WORDS), *device = new_device(1, WORDS);
    cudaStream_t stream = new_stream();
    return time_unit([&] {
        CHECK(cudaMemcpyAsync(host, device, SMALL_BYTES, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        return host[0];
    });
}

struct Stager {
    int *host = new_pinned(0, WORDS), *device = new_device(0, WORDS);
    cudaStream_t stream = new_stream();

    void stage(int value) const {
        set_all(host, value, WORDS);
        CHECK(cudaMemcpyAsync(device, host, SMALL_BYTES, cudaMemcpyHostToDevice, stream));
        increment<<<1, WORDS, 0, stream>>>(device);
        CHECK(cudaMemcpyAsync(host, device, SMALL_BYTES, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(host[WORDS - 1] != value + 1);
    }
};

// The unit is one round trip by any thread. There is no warm-up, as the guard's first uses are part of the cost.
static double crowd_of_threads() {
    const int THREADS = 64, STEPS = 200;
    std::vector<Stager> stagers(THREADS);
    std::vector<Thread *> threads;
    double began = seconds();
    for (const Stager &stager : stagers)
        threads.push_back(new Thread([&stager] {
            for (int step = 0; step < STEPS; step++)
                stager.stage(step);
        }));
    for (Thread *thread : threads) {
        thread->join();
        delete thread;
    }
    return (seconds() - began) * 1e6 / (THREADS * STEPS);
}

// The unit is one free.
static double many_frees() {
    std::vector<void *> buffers(100000);
    for (void *&buffer : buffers)
        CHECK(cudaMallocHost(&buffer, SMALL_BYTES));
    double began = seconds();
    for (void *buffer : buffers)
        CHECK(cudaFreeHost(buffer));
    return (seconds() - began) * 1e6 / buffers.size();
}

int main(int argc, char **argv) {
    const Workload workloads[] = {{"download", download_and_wait}, {"crowd", crowd_of_threads}, {"frees", many_frees}};
    return run_workloads(argc, argv, workloads);
}
