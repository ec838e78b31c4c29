// expect: clean
// The program maps a page on demand from its own SIGSEGV handler, while a download is queued next to its counter.
#include <signal.h>
#include <sys/mman.h>

#include "scenario.h"

static int *lazy_page, *fault_count;

static void map_on_demand(int, siginfo_t *info, void *) {
    if (info->si_addr != lazy_page || mprotect(lazy_page, BYTES, PROT_READ | PROT_WRITE) != 0)
        abort();
    ++*fault_count;
}

int main(int argc, char **argv) {
    start(argc, argv);
    int *result = new_device(7), *pinned = new_pinned(0, N + 1);
    fault_count = pinned + N;
    lazy_page = (int *)mmap(nullptr, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cudaStream_t stream = new_stream();

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(pinned, result, BYTES, cudaMemcpyDeviceToHost, stream));
    struct sigaction action = {};
    action.sa_sigaction = map_on_demand;
    action.sa_flags = SA_SIGINFO;
    CHECK(sigaction(SIGSEGV, &action, nullptr));
    *(volatile int *)lazy_page = 1;

    return finish(host_holds(pinned, 7) && *fault_count == 1);
}
