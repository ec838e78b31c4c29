# train.py CASE: the user's code. driver.py is installed as torch, beside spiller.py.
import ctypes
import mmap
import os
import sys
import threading
from ctypes import c_size_t, c_uint64, c_void_p

import spiller
import torch


def package_races():
    spiller.round_trip()  # round trip


def user_chooses():
    first, second = torch.allocate(), torch.allocate()
    with torch.stream(torch.side):
        spiller.forward(first, second)  # on the side
    spiller.forward(first, second)  # on the main


def one_cause():
    a, b, c, d = (torch.allocate() for _ in range(4))
    with torch.stream(torch.side):
        torch.fill(a)
        torch.fill(b)  # b early
        torch.fill(c)
    torch.fill(a)
    torch.fill(b)  # b late
    torch.fill(c)
    with torch.stream(torch.side):
        torch.fill(d)
    torch.fill(d)


def one_cause_in_two_turns():
    for turn in range(2):
        a, b = torch.allocate(), torch.allocate()
        with torch.stream(torch.side):
            if turn:
                torch.fill(a)
                torch.fill(b)
            else:
                torch.fill(a)
        torch.fill(a)
        torch.fill(b)


def backward():
    engine, memory = ctypes.CDLL(torch.TESTS + "/reports/libtorch_python.so"), torch.allocate()
    assert engine.run_backward(c_uint64(0), None) == -1
    thrower = threading.Thread(target=engine.run_backward, args=(c_uint64(0), None))
    thrower.start()
    thrower.join()
    list(map(lambda _: engine.run_backward(memory, torch.side) == 3 or sys.exit(1), [0]))  # backward
    torch.fill(memory)


def worker_reads():
    kernels = ctypes.CDLL(torch.TESTS + "/reports/libopenmp_kernels.so")
    pretend = ctypes.CDLL(torch.TESTS + "/python/pretend.so")
    page, pinned, stream = mmap.mmap(-1, 4096), 2, c_uint64(0x1000)
    start = c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page)))
    pretend.declare_memory(pinned, start, c_size_t(4096))
    pretend.download(stream, start, c_size_t(8))
    kernels.read_on_worker(start)  # sum
    pretend.synchronize(stream)


def profile():
    cupti, callback = ctypes.CDLL(os.environ["STREAMSAN_CUPTI"]), ctypes.CDLL(torch.TESTS + "/reports/libtorch_python.so")
    allows_others = bytes(32) + b"\1" + bytes(7)
    print("subscribed:", cupti.cuptiSubscribe_v2(ctypes.byref(c_void_p()), callback.run_backward, None, allows_others))
    assert cupti.cuptiFinalize() == 0
    package_races()


globals()[sys.argv[1]]()
print("finished")
