// expect: clean
// A registered block shares its first and last page with a mutex and other heap data, which stay in use meanwhile.
#include "scenario.h"

const int COUNT = 16 * N;

struct Batch {
    pthread_mutex_t lock;
    int values[COUNT];
    int turns;
};

static void take_turns(Batch *batch) {
    for (int i = 0; i < 100; i++) {
        CHECK(pthread_mutex_lock(&batch->lock));
        batch->turns++;
        free(strdup("more of the heap"));
        usleep(20);
        CHECK(pthread_mutex_unlock(&batch->lock));
    }
}

int main(int argc, char **argv) {
    start(argc, argv);
    int *result = new_device(7, COUNT);
    Batch *batch = new Batch();
    CHECK(pthread_mutex_init(&batch->lock, nullptr));
    CHECK(cudaHostRegister(batch->values, sizeof batch->values, cudaHostRegisterDefault));
    cudaStream_t stream = new_stream();

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(batch->values, result, sizeof batch->values, cudaMemcpyDeviceToHost, stream));
    Thread other([=] { take_turns(batch); });
    take_turns(batch);
    other.join();

    bool ok = host_holds(batch->values, 7, COUNT) && batch->turns == 200;
    CHECK(cudaHostUnregister(batch->values));
    return finish(ok);
}
