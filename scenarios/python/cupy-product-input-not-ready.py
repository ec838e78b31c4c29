# expect: error stream-race
# requires: has_module cupy
# report: of cublas
# CuPy multiplies, through cuBLAS, a matrix that another stream has yet to clear.
import sys

import cupy
import numpy

N = 256
bug = sys.argv[1] == "bug"

matrix, out = cupy.ones((N, N), cupy.float32), cupy.zeros((N, N), cupy.float32)
producer, consumer = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
cupy.dot(matrix, matrix, out=out)  # loads the kernel
cupy.cuda.runtime.deviceSynchronize()

matrix.data.memset_async(0, matrix.nbytes, producer)  # first
if not bug:
    consumer.wait_event(producer.record())
with consumer:
    cupy.dot(matrix, matrix, out=out)  # second

cupy.cuda.runtime.deviceSynchronize()
host = numpy.empty((N, N), numpy.float32)
out.data.copy_to_host(host.ctypes.data, host.nbytes)
print("result:", "ok" if (host == 0).all() else "wrong")
