// Kernel launches of four shapes. Without an argument it only starts CUDA and runs one kernel.
#include "graph.h"
#include "workloads.h"

const int BATCH = 200;

__global__ void add_vectors(float *sum, const float *left, const float *right) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    sum[i] = left[i] + right[i];
}

static int launch_batch(int *data, cudaStream_t stream) {
    for (int i = 0; i < BATCH; i++)
        increment<<<1, N, 0, stream>>>(data);
    return BATCH;
}

static double tiny_launches() {
    int *data = new_device();
    cudaStream_t stream = new_stream();
    return time_unit([&] { return launch_batch(data, stream); });
}

// The unit is one launch by any thread.
static double threaded_launches() {
    const int THREADS = 8;
    int *data = new_device(0, THREADS * N);
    cudaStream_t streams[THREADS];
    for (cudaStream_t &stream : streams)
        stream = new_stream();
    return time_unit([&] {
        Thread *threads[THREADS];
        int launched[THREADS] = {};
        double until = seconds() + WARM_UP_SECONDS;
        for (int i = 0; i < THREADS; i++)
            threads[i] = new Thread([&, i] {
                while (seconds() < until)
                    launched[i] += launch_batch(data + i * N, streams[i]);
            });
        int total = 0;
        for (int i = 0; i < THREADS; i++) {
            threads[i]->join();
            delete threads[i];
            total += launched[i];
        }
        return total;
    });
}

static double long_kernels() {
    const size_t COUNT = 64 << 20;
    const int IN_FLIGHT = 8;
    float *vectors;
    CHECK(cudaMalloc(&vectors, 3 * COUNT * sizeof(float)));
    CHECK(cudaMemset(vectors, 0, 3 * COUNT * sizeof(float)));
    CHECK(cudaDeviceSynchronize());
    cudaStream_t stream = new_stream();
    return time_unit([&] {
        for (int i = 0; i < IN_FLIGHT; i++)
            add_vectors<<<COUNT / N, N, 0, stream>>>(vectors, vectors + COUNT, vectors + 2 * COUNT);
        CHECK(cudaStreamSynchronize(stream));
        return IN_FLIGHT;
    });
}

// The unit is one launch of a chain of BATCH tiny kernels.
static double graph_replay() {
    const int IN_FLIGHT = 8;
    int *data = new_device();
    cudaStream_t stream = new_stream();
    cudaGraphExec_t exec = instantiate(capture(stream, [&] { launch_batch(data, stream); }));
    return time_unit([&] {
        for (int i = 0; i < IN_FLIGHT; i++)
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaStreamSynchronize(stream));
        return IN_FLIGHT;
    });
}

int main(int argc, char **argv) {
    int *data = new_device();
    increment<<<1, N>>>(data);
    if (!device_holds(data, 1))
        return 1;
    const Workload workloads[] = {
        {"long", long_kernels}, {"graph", graph_replay}, {"tiny", tiny_launches}, {"threads", threaded_launches}};
    return run_workloads(argc, argv, workloads);
}
