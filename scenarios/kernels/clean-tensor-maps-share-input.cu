// expect: clean
// flags: -lcuda
// requires: has_capability 9.0
// report: no blind spots
// Two streams load one tensor through a tensor map, and store through others to rows that interleave.
#include "tensor_map.h"

int main(int argc, char **argv) {
    start(argc, argv, copy_rows);
    int *input = new_device(7, 4 * N), *out = new_device(0, 4 * N);
    for (int half = 0; half < 2; half++)
        copy_rows<<<2, 1, 0, new_stream()>>>(map_of_rows(out + half * N), map_of_rows(input));
    return finish(device_holds(out, 7, 4 * N));
}
