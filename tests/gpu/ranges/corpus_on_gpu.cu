// Launches each kernel of the PTX corpus a few times, on buffers that all lie in one allocation.
#include <stdio.h>
#include <stdlib.h>

#include <random>
#include <vector>

#include "unit/kernels/corpus.cu"
extern "C" {
#include "unit/kernels/recorder.h"
}

enum { LAUNCHES = 4, ARENA_SIZE = MOST_BUFFERS * BUFFER_SIZE };

static char *arena;
static size_t buffers_given;

static std::vector<corpus_case> &cases() {
    static std::vector<corpus_case> all;
    return all;
}

void case_register(corpus_case added) {
    cases().push_back(added);
}

int case_pick(int low, int high) {
    static std::minstd_rand draws(1);
    return low + (int)(draws() % (high - low + 1));
}

void *case_buffer() {
    return arena + buffers_given++ * BUFFER_SIZE + CASE_REACH;
}

static void check(cudaError_t status, const char *what) {
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "%s: %s\n", what, cudaGetErrorString(status));
    exit(1);
}

int main() {
    std::vector<int> contents(ARENA_SIZE / sizeof(int));
    for (int &value : contents)
        value = case_pick(0, 63);
    check(cudaMalloc(&arena, ARENA_SIZE), "cudaMalloc");
    for (const corpus_case &one : cases()) {
        for (int i = 0; i < LAUNCHES; i++) {
            buffers_given = 0;
            check(cudaMemcpy(arena, contents.data(), ARENA_SIZE, cudaMemcpyHostToDevice), "cudaMemcpy");
            one.run();
            check(cudaGetLastError(), one.kernel);
            check(cudaDeviceSynchronize(), one.kernel);
        }
    }
}
