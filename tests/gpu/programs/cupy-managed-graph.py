# requires: has_module cupy
# bug: the CPU reads managed memory without waiting for the graph
# A raw kernel is captured and replayed on managed memory, which the CPU then reads in place.
import ctypes

import cupy
import numpy
from program import bug, finish

N = 4096
grow = cupy.RawKernel(
    'extern "C" __global__ void grow(float *x) { int i = blockIdx.x * 256 + threadIdx.x; x[i] = 2 * x[i] + 1; }', "grow"
)
grow.compile()
memory = cupy.cuda.malloc_managed(4 * N)
device = cupy.ndarray(N, "f", memory)
host = numpy.ctypeslib.as_array((ctypes.c_float * N).from_address(memory.ptr))
host[:] = 0
with cupy.cuda.Stream(non_blocking=True) as stream:
    stream.begin_capture()
    grow((N // 256,), (256,), (device,))
    graph = stream.end_capture()
    for _ in range(5):
        graph.launch(stream)
if not bug:
    stream.synchronize()
finish(host.copy(), numpy.full(N, 31))
stream.synchronize()
