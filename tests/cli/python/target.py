# target.py CASE: races over the stand-in driver. ctypes releases the GIL for each call, as PyTorch does.
import ctypes
import mmap
import os
import sys
import threading
import time
from ctypes import byref, c_size_t, c_uint64, c_void_p

TESTS = os.path.join(os.environ["BUILD"], "tests")
PINNED, STREAM = 2, c_uint64(0x1000)

driver = ctypes.CDLL(TESTS + "/fake_cuda/libcuda.so.1")
assert driver.cuInit(0) == 0
one, other = c_void_p(), c_void_p()
driver.cuStreamCreate(byref(one), 1)
driver.cuStreamCreate(byref(other), 1)


def allocate():
    memory = c_uint64()
    driver.cuMemAlloc_v2(byref(memory), c_size_t(64))
    return memory


def fill(memory, stream):
    driver.cuMemsetD8Async(memory, 0, c_size_t(64), stream)  # fill


def define(file, source):
    names = {"driver": driver, "size": c_size_t(64)}
    exec(compile(source, file, "exec"), names)
    return names


def plain():
    memory = allocate()
    fill(memory, one)  # plain first
    fill(memory, other)  # plain second


def generator():
    def steps(memory):
        for stream in one, other:
            yield fill(memory, stream)  # generator

    class Filler:
        def __init__(self):
            list(steps(allocate()))  # constructor

    for _ in range(200):  # enough for the interpreter to specialise the calls
        Filler()  # construction


def thread():
    worker = threading.Thread(target=plain)
    worker.start()
    worker.join()


PACKAGE = "/opt/lib/site-packages/package.py"
WRAPPER = "def wrapped(memory, stream):\n    driver.cuMemsetD8Async(memory, 0, size, stream)\n"


def package():
    wrapped, memory = define(PACKAGE, WRAPPER)["wrapped"], allocate()
    wrapped(memory, one)  # package first
    define("<string>", WRAPPER)["wrapped"](memory, other)  # package second


def package_alone():
    wrapped, memory = define(PACKAGE, WRAPPER)["wrapped"], allocate()
    for stream in one, other:
        worker = threading.Thread(target=wrapped, args=(memory, stream))
        worker.start()
        worker.join()


def wide_names():
    memory = allocate()
    define("/caf\xe9.py", WRAPPER.replace("wrapped", "\u586b"))["\u586b"](memory, one)
    define("/\U0001f40d.py", WRAPPER)["wrapped"](memory, other)


# Each code object is freed before the next is made, and differs from it in its lines alone.
def reused_code():
    addresses = set()
    for blank_lines in range(40):
        source = "driver.cuMemsetD8Async(memory, 0, size, stream)"
        code = compile("pass\n" + "\n" * blank_lines + source, "/generated.py", "exec")
        memory = allocate()
        for stream in one, other:
            exec(code, {"driver": driver, "size": c_size_t(64), "memory": memory, "stream": stream})
        addresses.add(id(code))
        del code
    assert len(addresses) < 40


def deep(levels=500):
    return deep(levels - 1) if levels else plain()


def extension():
    library, memory = ctypes.CDLL(TESTS + "/python/extension.so"), allocate()
    library.extension_fill(memory, one)  # into the extension
    library.extension_fill_in_thread(memory, other)


def daemons():
    def spin(memory):
        while True:
            fill(memory, one)

    for _ in range(3):
        threading.Thread(target=spin, args=(allocate(),), daemon=True).start()
    time.sleep(0.05)


def early_read():
    page = mmap.mmap(-1, 4096)
    start = c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page)))
    pretend = ctypes.CDLL(TESTS + "/python/pretend.so")
    pretend.declare_memory(PINNED, start, c_size_t(4096))
    pretend.download(STREAM, start, c_size_t(8))
    assert page[0] == 0  # early read
    pretend.synchronize(STREAM)


globals()[sys.argv[1]]()  # dispatch
print("finished")
