# requires: has_module cupy
# bug: the download does not wait for the kernel
# Chunks pass through an upload, a compute and a download stream, between pinned arrays.
import cupy
import cupyx
import numpy
from program import bug, finish

source, result = cupyx.empty_pinned((8, 1 << 14), "f"), cupyx.zeros_pinned((8, 1 << 14), "f")
source[:] = numpy.random.default_rng(0).random(source.shape)
inputs, outputs = cupy.empty(source.shape, "f"), cupy.empty(source.shape, "f")
polynomial = cupy.ElementwiseKernel("float32 x", "float32 y", "y = x * x + 1", "polynomial")
upload, compute, download = (cupy.cuda.Stream(non_blocking=True) for _ in range(3))
for chunk in range(len(source)):
    inputs[chunk].set(source[chunk], stream=upload)
    compute.wait_event(upload.record())
    with compute:
        polynomial(inputs[chunk], outputs[chunk])
    if not bug:
        download.wait_event(compute.record())
    outputs[chunk].get(stream=download, out=result[chunk], blocking=False)
download.synchronize()
finish(result, source * source + 1)
