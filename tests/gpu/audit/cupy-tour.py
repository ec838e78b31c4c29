# requires: has_module cupy
# CuPy compiles each kernel at its first use, which takes most of the time here and sets the tour's length.
import cupy
import numpy
from workload import HIDDEN, tour

ROWS = 131

generator = numpy.random.default_rng(0)
a = cupy.asarray(generator.standard_normal((ROWS, HIDDEN), dtype=numpy.float32))
b = cupy.asarray(generator.random((ROWS, HIDDEN), dtype=numpy.float32) + 0.5)
rows = cupy.asarray(generator.integers(ROWS, size=45))

STENCIL = r"""
extern "C" __global__ void smooth(const float *in, float *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, at = y * width + x;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1)
        out[at] = (in[at - 1] + in[at + 1] + in[at - width] + in[at + width]) / 4;
}
"""


def totals(*results):
    return [result.get().sum() for result in results]


def elementwise():
    return totals(a + b, a * b[0], a[:, 1:] / b[:, :-1], cupy.exp(a), cupy.sqrt(b.T), cupy.tanh(a[::2]),
                  cupy.where(a > 0, a, b), cupy.clip(a, -1, 1), a.astype(cupy.float64))


def reductions():
    return totals(a.sum(), a.sum(axis=0), a.max(axis=1), a.argmin(axis=0), a.mean(axis=0))


def layouts():
    return totals(cupy.ascontiguousarray(a.T), cupy.concatenate([a, b], axis=1), cupy.arange(1001),
                  cupy.full((33, 7), 2.0), a[rows])


def own_kernels():
    distance = cupy.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "distance")
    length = cupy.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "row_length")
    smoothed = cupy.zeros_like(a)
    cupy.RawKernel(STENCIL, "smooth")((HIDDEN // 16, ROWS // 16 + 1), (16, 16),
                                      (a, smoothed, numpy.int32(HIDDEN), numpy.int32(ROWS)))
    return totals(distance(a, b), length(a, axis=1), smoothed)


tour([elementwise, reductions, layouts, own_kernels])
