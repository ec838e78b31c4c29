// expect: warning stream-race
// report: perhaps written by kernel paint
// report: no blind spots
// One kernel reads a surface that another has yet to write. A third, which only reads it too, races with neither.
#include "scenario.h"

struct canvas {
    cudaSurfaceObject_t surface;
    int value;
};

__global__ void paint(canvas target) {
    surf1Dwrite(target.value, target.surface, threadIdx.x * sizeof(int));
}

__global__ void look(int *dst, cudaSurfaceObject_t surface) {
    dst[threadIdx.x] = surf1Dread<int>(surface, threadIdx.x * sizeof(int));
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, paint, look);
    int *out = new_device(), *other_out = new_device();
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaResourceDesc resource = {};
    cudaSurfaceObject_t surface;
    CHECK(cudaMallocArray(&resource.res.array.array, &format, N, 0, cudaArraySurfaceLoadStore));
    CHECK(cudaCreateSurfaceObject(&surface, &resource));
    cudaStream_t painter = new_stream(), reader = new_stream();

    delay<<<1, 1, 0, painter>>>();
    paint<<<1, N, 0, painter>>>({surface, 7}); // first
    if (!bug)
        wait_for(reader, painter);
    look<<<1, N, 0, painter>>>(other_out, surface);
    look<<<1, N, 0, reader>>>(out, surface); // second
    return finish(device_holds(out, 7));
}
