// expect: warning stream-race
// options: --exact
// launcher: env STREAMSAN_TABLE_MIB=1
// report: more than the table holds
// record: no
// A kernel touches more pages than the table holds before it writes the bytes that race, so those stay a guess.
#include "indirect.h"

const int PAGES = 1 << 13, INTS_APART = 1 << 13;

__global__ void sweep_then_fill(int *dst, const int *wide, const int *offset) {
    int sum = 0;
    for (int page = threadIdx.x; page < PAGES; page += N)
        sum += wide[page * INTS_APART];
    dst[*offset + threadIdx.x] = __syncthreads_or(sum) + 1;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, sweep_then_fill);
    int *wide = new_device(0, PAGES * INTS_APART), *offset = new_device(0, 1), *out = new_device();
    cudaStream_t early = new_stream(), late = new_stream();

    delay<<<1, 1, 0, early>>>();
    fill<<<1, N, 0, early>>>(out, 7); // first
    if (!bug)
        wait_for(late, early);
    sweep_then_fill<<<1, N, 0, late>>>(out, wide, offset); // second
    return finish(device_holds(out, 1));
}
