// expect: error codelet-unsynchronized
// report: advance
// report: time step
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.3
// flags: $(scenarios/codelets/starpu-flags.sh 1.3) -lcublas
// marks: unchecked
// report: starpu-blas-no-wait.cu:
#include "codelets/starpu-blas-no-wait.cu"
