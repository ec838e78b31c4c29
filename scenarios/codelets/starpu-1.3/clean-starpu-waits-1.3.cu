// expect: clean
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.3
// flags: $(scenarios/codelets/starpu-flags.sh 1.3)
#include "codelets/clean-starpu-waits.cu"
