// expect: error codelet-unsynchronized
// report: advance
// report: time step
// report: STARPU_CUDA_ASYNC
// report: cudaStreamSynchronize
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.3
// flags: $(scenarios/codelets/starpu-flags.sh 1.3)
// marks: unchecked
// report: starpu-wait-under-ifndef.cu:
#include "codelets/starpu-wait-under-ifndef.cu"
