// The corpus as a CUDA program would launch it.
#include "unit/kernels/case.cuh"

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, typename same<Parameters>::type... arguments) {
    kernel<<<grid, block>>>(arguments...);
}

#include "unit/kernels/corpus/all.cuh"
