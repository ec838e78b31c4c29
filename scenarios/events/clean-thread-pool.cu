// expect: clean
// Workers with a stream each take turns at one buffer. One thread's synchronise reaches the next only through a lock.
#include "scenario.h"

int main(int argc, char **argv) {
    start(argc, argv);
    const int WORKERS = 4, TASKS = 8;
    int *shared = new_device();
    pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

    auto work = [&] {
        cudaStream_t stream = new_stream();
        int *own = new_device();
        for (int task = 0; task < TASKS; task++) {
            increment<<<1, N, 0, stream>>>(own);
            CHECK(pthread_mutex_lock(&turn));
            increment<<<1, N, 0, stream>>>(shared);
            CHECK(cudaStreamSynchronize(stream));
            CHECK(pthread_mutex_unlock(&turn));
        }
        CHECK(cudaStreamDestroy(stream));
    };
    Thread workers[WORKERS] = {Thread(work), Thread(work), Thread(work), Thread(work)};
    for (Thread &worker : workers)
        worker.join();
    return finish(device_holds(shared, WORKERS * TASKS));
}
