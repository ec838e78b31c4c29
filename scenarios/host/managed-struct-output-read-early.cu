// expect: error host-race
// The host reads an output that two kernels reach through managed structs, one behind the other.
#include "scenario.h"

struct Field {
    int count, *cells;
};

struct World {
    Field *field;
};

__global__ void paint(const World *world, int value) {
    world->field->cells[threadIdx.x] = value;
}

template <class T> T *new_managed(size_t count = 1) {
    T *items;
    CHECK(cudaMallocManaged(&items, count * sizeof(T)));
    return (T *)memset(items, 0, count * sizeof(T));
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, paint);
    int *cells = new_managed<int>(1 << 18);
    World *world = new_managed<World>();
    *(world->field = new_managed<Field>()) = {N, cells};

    delay<<<1, 1>>>();
    for (int value : {6, 7})
        paint<<<1, N>>>(world, value); // first
    if (!bug)
        CHECK(cudaDeviceSynchronize());
    bool ok = cells[5] == 7; // second
    CHECK(cudaDeviceSynchronize());
    return finish(ok);
}
