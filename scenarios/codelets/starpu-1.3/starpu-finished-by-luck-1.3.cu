// expect: error codelet-unsynchronized
// report: advance
// report: time step
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.3
// flags: $(scenarios/codelets/starpu-flags.sh 1.3)
// marks: unchecked
// report: starpu-finished-by-luck.cu:
#include "codelets/starpu-finished-by-luck.cu"
