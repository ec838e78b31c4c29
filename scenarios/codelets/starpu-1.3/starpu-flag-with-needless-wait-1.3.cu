// expect: note codelet-needless-sync
// report: advance
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.3
// flags: $(scenarios/codelets/starpu-flags.sh 1.3)
// marks: unchecked
// report: starpu-flag-with-needless-wait.cu:
#include "codelets/starpu-flag-with-needless-wait.cu"
