# The stand-in driver, with a current stream as PyTorch has.
import contextlib
import ctypes
import os
from ctypes import byref, c_size_t, c_uint64, c_void_p

TESTS = os.path.join(os.environ["BUILD"], "tests")
cuda = ctypes.CDLL(TESTS + "/fake_cuda/libcuda.so.1")
assert cuda.cuInit(0) == 0
main, side = c_void_p(), c_void_p()
cuda.cuStreamCreate(byref(main), 1)
cuda.cuStreamCreate(byref(side), 1)
current = [main]


@contextlib.contextmanager
def stream(chosen):
    current.append(chosen)
    yield
    current.pop()


def allocate():
    memory = c_uint64()
    cuda.cuMemAlloc_v2(byref(memory), c_size_t(64))
    return memory


def fill(memory):
    cuda.cuMemsetD8Async(memory, 0, c_size_t(64), current[-1])
