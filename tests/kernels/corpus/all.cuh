#include "kernels/corpus/elementwise.cuh"
#include "kernels/corpus/irregular.cuh"
#include "kernels/corpus/loops.cuh"
#include "kernels/corpus/tiles.cuh"

#include "generated.cuh"
