# expect: error stream-race
# requires: has_module numba_cuda
# report: add e = cuda.event(); e.record(s); e.wait(t) after
# One Numba kernel reads what another has yet to write on another stream. lineinfo keeps the PTX inside the cubin.
import sys

import numpy
from numba import cuda

if not hasattr(numpy, "row_stack"):  # NumPy 2.5 dropped this alias, and numba-cuda 0.30 cannot compile without it
    numpy.row_stack = lambda arrays: numpy.vstack(arrays)

N = 256
bug = sys.argv[1] == "bug"


@cuda.jit(lineinfo=True)
def delay(ms):
    for _ in range(ms):
        cuda.nanosleep(1_000_000)


@cuda.jit(lineinfo=True)
def fill(dst, value):
    dst[cuda.threadIdx.x] = value


@cuda.jit(lineinfo=True)
def copy(dst, src):
    dst[cuda.threadIdx.x] = src[cuda.threadIdx.x]


data, out = cuda.device_array(N, numpy.int32), cuda.device_array(N, numpy.int32)
producer, consumer = cuda.stream(), cuda.stream()
# These compile the kernels.
delay[1, 1, producer](0)
fill[1, N, producer](data, 0)
copy[1, N, producer](out, data)
cuda.synchronize()

delay[1, 1, producer](20)
fill[1, N, producer](data, 7)  # first
if not bug:
    producer.synchronize()
copy[1, N, consumer](out, data)  # second

cuda.synchronize()
print("result:", "ok" if (out.copy_to_host() == 7).all() else "wrong")
