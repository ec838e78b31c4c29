// expect: error codelet-unsynchronized
// report: advance
// report: time step
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.3
// flags: $(scenarios/codelets/starpu-flags.sh 1.3)
// marks: unchecked
// report: starpu-no-wait.cu:
#include "codelets/starpu-no-wait.cu"
