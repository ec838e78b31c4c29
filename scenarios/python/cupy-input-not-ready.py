# expect: error stream-race
# requires: has_module cupy
# launcher: env CUPY_COMPILE_WITH_PTX=1
# report: add t.wait_event(s.record()) after
# One RawKernel reads what another has yet to write on another stream. Without the variable, CuPy loads no PTX.
import sys

import cupy
import numpy

N = 256
SOURCE = """
extern "C" __global__ void delay() { for (long long begin = clock64(); clock64() - begin < 35000000;) {} }
extern "C" __global__ void fill(int *dst, int value) { dst[threadIdx.x] = value; }
extern "C" __global__ void copy(int *dst, const int *src) { dst[threadIdx.x] = src[threadIdx.x]; }
"""
bug = sys.argv[1] == "bug"

delay, fill, copy = (cupy.RawKernel(SOURCE, name) for name in ("delay", "fill", "copy"))
for kernel in delay, fill, copy:
    kernel.compile()
data, out = cupy.zeros(N, cupy.int32), cupy.zeros(N, cupy.int32)
producer, consumer = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
cupy.cuda.runtime.deviceSynchronize()

with producer:
    delay((1,), (1,), ())
    fill((1,), (N,), (data, numpy.int32(7)))  # first
if not bug:
    consumer.wait_event(producer.record())
with consumer:
    copy((1,), (N,), (out, data))  # second

cupy.cuda.runtime.deviceSynchronize()
host = numpy.empty(N, numpy.int32)
out.data.copy_to_host(host.ctypes.data, host.nbytes)  # out.get() would be an asynchronous pageable copy
print("result:", "ok" if (host == 7).all() else "wrong")
