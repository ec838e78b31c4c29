// expect: error stream-race
// variants: static shared per-thread
// flags: -lcuda -lnvrtc
// A kernel from NVRTC, launched through the driver with its arguments packed in one buffer, reads an unfinished upload.
#include "scenario.h"
#include <cuda.h>
#include <nvrtc.h>

const char SOURCE[] = R"(
extern "C" __global__ void scale(int *dst, const int *src, int factor, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        dst[i] = src[i] * factor;
})";

static CUfunction compile_scale() {
    nvrtcProgram program;
    size_t size;
    CHECK(nvrtcCreateProgram(&program, SOURCE, "scale.cu", 0, nullptr, nullptr));
    CHECK(nvrtcCompileProgram(program, 0, nullptr));
    CHECK(nvrtcGetPTXSize(program, &size));
    char *ptx = new char[size];
    CHECK(nvrtcGetPTX(program, ptx));
    CUmodule module;
    CUfunction scale;
    CHECK(cuModuleLoadData(&module, ptx));
    CHECK(cuModuleGetFunction(&scale, module, "scale"));
    delete[] ptx; // so a tracer has to copy it at the load
    return scale;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(3), *input = new_device(), *output = new_device();
    CUfunction scale = compile_scale();
    cudaStream_t upload = new_stream(), compute = new_stream();
    struct {
        int *dst, *src, factor, count;
    } arguments = {output, input, 2, N};
    size_t size = sizeof arguments;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(input, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        wait_for(compute, upload);
    CHECK(cuLaunchKernel(scale, 1, 1, 1, N, 1, 1, 0, compute, nullptr, extra)); // second
    return finish(device_holds(output, 6));
}
