// expect: clean
// A parent, a forked child and an executed child write at once, likely to equal addresses, each in its own memory.
#include "scenario.h"
#include <sys/wait.h>

static int *queue_fill(int value) {
    int *data = new_device();
    cudaStream_t stream = new_stream();
    delay<<<1, 1, 0, stream>>>();
    fill<<<1, N, 0, stream>>>(data, value);
    return data;
}

static bool succeeded(pid_t child) {
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "child") == 0)
        return !device_holds(queue_fill(1), 1);

    pid_t forked = fork(); // before CUDA starts, so that the child can use it
    if (forked == 0)
        return !device_holds(queue_fill(2), 2);

    start(argc, argv);
    int *data = queue_fill(3);
    pid_t executed = fork();
    if (executed == 0) {
        execl(argv[0], argv[0], "child", (char *)nullptr);
        _exit(127);
    }
    bool ok = succeeded(forked);
    ok &= succeeded(executed);
    return finish(device_holds(data, 3) && ok);
}
