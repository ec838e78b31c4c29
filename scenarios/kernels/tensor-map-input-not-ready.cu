// expect: warning stream-race
// flags: -lcuda
// requires: has_capability 9.0
// report: perhaps read by kernel copy_rows
// report: no blind spots
// A kernel loads through a tensor map, whose address was replaced, a row that another stream has yet to write.
// The map gives only bounds.
#include "tensor_map.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv, copy_rows);
    int *input = new_device(0, 4 * N), *out = new_device(0, 4 * N);
    CUtensorMap from = map_of_rows(out);
    CHECK(cuTensorMapReplaceAddress(&from, input));
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(input + 2 * N, 7); // first
    if (!bug)
        wait_for(consumer, producer);
    copy_rows<<<2, 1, 0, consumer>>>(map_of_rows(out), from); // second
    return finish(device_holds(out + 2 * N, 7));
}
