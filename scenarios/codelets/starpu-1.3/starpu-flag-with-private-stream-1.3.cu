// expect: error codelet-unsynchronized
// report: advance
// report: time step
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.3
// flags: $(scenarios/codelets/starpu-flags.sh 1.3)
// marks: unchecked
// report: starpu-flag-with-private-stream.cu:
#include "codelets/starpu-flag-with-private-stream.cu"
