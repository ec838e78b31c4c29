// Native code that Python calls: the user's own extension, and a thread that Python knows nothing of.
#include <cuda.h>
#include <pthread.h>

void extension_fill(CUdeviceptr memory, CUstream stream);
void extension_fill_in_thread(CUdeviceptr memory, CUstream stream);

struct fill {
    CUdeviceptr memory;
    CUstream stream;
};

void extension_fill(CUdeviceptr memory, CUstream stream) {
    cuMemsetD8Async(memory, 0, 64, stream); // extension
}

static void *work(void *argument) {
    const struct fill *fill = argument;
    extension_fill(fill->memory, fill->stream);
    return NULL;
}

void extension_fill_in_thread(CUdeviceptr memory, CUstream stream) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, &(struct fill){memory, stream}) == 0)
        pthread_join(thread, NULL);
}
