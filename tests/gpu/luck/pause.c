// Preloaded ahead of the shim, it pauses the host after each driver call, so that the GPU is nearly always idle and a
// poll nearly always succeeds. Later in a long run it pauses less often.
#include <dlfcn.h>
#include <stdatomic.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 2000, FIRST_CALLS = 2000, LATER_CALLS_PER_PAUSE = 64 };

void streamsan_driver_left(void);

void streamsan_driver_left(void) {
    static atomic_uint calls;
    ((void (*)(void))dlsym(RTLD_NEXT, "streamsan_driver_left"))();
    unsigned call = calls++;
    if (call < FIRST_CALLS || call % LATER_CALLS_PER_PAUSE == 0)
        usleep(PAUSE_MICROSECONDS);
}
