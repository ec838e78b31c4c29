// expect: clean
// flags: -lcuda
// Each handle is released as soon as it is mapped, so the next might get its value. The memories are still apart.
#include "virtual_memory.h"

int main(int argc, char **argv) {
    start(argc, argv);
    const int COUNT = 8;
    Mapping mappings[COUNT];
    for (Mapping &mapping : mappings)
        mapping = new_mapping();
    for (int i = 0; i < COUNT; i++)
        fill<<<1, N, 0, new_stream()>>>((int *)mappings[i].address, i);

    bool ok = true;
    for (int i = 0; i < COUNT; i++)
        ok &= device_holds((int *)mappings[i].address, i);
    return finish(ok);
}
