// bug: the strips do not wait for their neighbours between steps
// A stencil on a ring, cut into strips with a stream each. A strip reads the edge cells of its two neighbours.
#include "program.h"

const int STRIPS = 4, CELLS = STRIPS * N;

__global__ void spread(int *next, const int *now, int first) {
    int cell = first + threadIdx.x;
    next[cell] = now[(cell + CELLS - 1) % CELLS] + now[(cell + 1) % CELLS];
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int steps = 6;
    int *fields[] = {new_device(1, CELLS), new_device(0, CELLS)};
    cudaStream_t streams[STRIPS];
    cudaEvent_t stepped[2][STRIPS];
    for (int strip = 0; strip < STRIPS; strip++) {
        streams[strip] = new_stream();
        stepped[0][strip] = new_event(), stepped[1][strip] = new_event();
    }
    for (int step = 0; step < steps; step++)
        for (int strip = 0; strip < STRIPS; strip++) {
            int now = step % 2, next = 1 - now;
            if (step > 0 && !bug) {
                CHECK(cudaStreamWaitEvent(streams[strip], stepped[now][(strip + 1) % STRIPS]));
                CHECK(cudaStreamWaitEvent(streams[strip], stepped[now][(strip + STRIPS - 1) % STRIPS]));
            }
            spread<<<1, N, 0, streams[strip]>>>(fields[next], fields[now], strip * N);
            CHECK(cudaEventRecord(stepped[next][strip], streams[strip]));
        }
    CHECK(cudaDeviceSynchronize());
    return finish(
        streams[0], fields[steps % 2], CELLS, [](int) { return 1 << steps; }, 0);
}
