// A kernel of the corpus is followed by a CASE, which launches it. Whoever includes the corpus defines `launch`.
#pragma once

#include "unit/kernels/case.h"

#define KERNEL extern "C" __global__ void

#define CASE_EXPECTING(kernel, optimised, debug)                                    \
    static void run_##kernel();                                                     \
    __attribute__((constructor)) static void announce_##kernel() {                  \
        case_register({#kernel, EXPECT_##optimised, EXPECT_##debug, run_##kernel}); \
    }                                                                               \
    static void run_##kernel()
#define CASE(kernel, expected) CASE_EXPECTING(kernel, expected, expected)

struct any_buffer {
    template <class T> operator T *() const {
        return static_cast<T *>(case_buffer());
    }
};
static const any_buffer buffer{};

static inline int pick(int low, int high) {
    return case_pick(low, high);
}
static inline unsigned covering(int count, int block) {
    return (count + block - 1) / block;
}
template <class T> struct same { using type = T; };
template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, typename same<Parameters>::type... arguments);
