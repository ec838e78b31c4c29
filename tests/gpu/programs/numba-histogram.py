# requires: has_module numba_cuda
# bug: the download does not wait for the streams that count
# Four streams upload a part each and count it into one histogram with atomics.
import numpy
from program import bug, finish

numpy.row_stack = numpy.vstack  # numba-cuda still refers to it, and NumPy 2.5 has dropped it
from numba import cuda


@cuda.jit
def count(bins, values):
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, values[i] & 63, 1)


values, result = cuda.pinned_array((4, 1 << 16), numpy.int32), cuda.pinned_array(64, numpy.int32)
values[:] = numpy.random.default_rng(0).integers(0, 64, values.shape)
bins, parts = cuda.to_device(numpy.zeros(64, numpy.int32)), []
cuda.synchronize()
collector, streams = cuda.stream(), [cuda.stream() for _ in values]
for part, stream in zip(values, streams):
    parts.append(cuda.to_device(part, stream=stream))
    count[256, 128, stream](bins, parts[-1])
    counted = cuda.event(timing=False)
    counted.record(stream)
    if not bug:
        counted.wait(collector)
bins.copy_to_host(result, stream=collector)
cuda.synchronize()
finish(result, numpy.bincount(values.ravel()), 0)
