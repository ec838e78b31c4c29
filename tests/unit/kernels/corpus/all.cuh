#include "unit/kernels/corpus/detours.cuh"
#include "unit/kernels/corpus/elementwise.cuh"
#include "unit/kernels/corpus/irregular.cuh"
#include "unit/kernels/corpus/loops.cuh"
#include "unit/kernels/corpus/pointers.cuh"
#include "unit/kernels/corpus/tiles.cuh"

#include "generated.cuh"
