# expect: error stream-race
# requires: has_module cupy
# requires: has_nvdisasm
# __cuda_array_interface__ names the stream that is still producing the array. A borrower reads only its address.
# CuPy loads no PTX by default, so the bytes come from the machine code.
import sys

import cupy
import numpy
from cupy.cuda import runtime

N = 1024
DELAY = 'extern "C" __global__ void delay() { for (long long begin = clock64(); clock64() - begin < 35000000;) {} }'
bug = sys.argv[1] == "bug"

delay = cupy.RawKernel(DELAY, "delay")
delay.compile()
lent, borrowed = cupy.zeros(N, cupy.int32), cupy.zeros(N, cupy.int32)
cupy.add(lent, 1, out=lent)  # compiles the kernel
lender, borrower = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
runtime.deviceSynchronize()

with lender:
    delay((1,), (1,), ())
    cupy.add(lent, 6, out=lent)  # first
    interface = lent.__cuda_array_interface__
if not bug:
    produced = cupy.cuda.Event()
    runtime.eventRecord(produced.ptr, interface["stream"])
    borrower.wait_event(produced)
address = interface["data"][0]
runtime.memcpyAsync(borrowed.data.ptr, address, lent.nbytes, runtime.memcpyDeviceToDevice, borrower.ptr)  # second

runtime.deviceSynchronize()
host = numpy.empty(N, numpy.int32)
borrowed.data.copy_to_host(host.ctypes.data, host.nbytes)
print("result:", "ok" if (host == 7).all() else "wrong")
