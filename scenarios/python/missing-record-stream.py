# expect: error stream-race
# requires: has_module torch
# requires: has_nvdisasm
# report: this block was freed at line 30 while stream 1 still read it, and given out again at line 31
# report: call x.record_stream(s) before it is freed at line 30
# report: 4 KiB of a pool's memory allocated at missing-record-stream.py:31
# A tensor is dropped while a side stream has yet to read it, and the caching allocator gives its block to a new tensor.
# PyTorch ships no PTX, so the bytes come from its kernels' machine code.
import sys

import torch

N = 1024
DELAY_CYCLES = 35_000_000
bug = sys.argv[1] == "bug"

side = torch.cuda.Stream()
host = torch.empty(N, pin_memory=True)
source = torch.ones(N, device="cuda")
out = torch.neg(source)  # loads the kernel
out.zero_()
torch.cuda._sleep(1)
torch.cuda.synchronize()

with torch.cuda.stream(side):
    torch.cuda._sleep(DELAY_CYCLES)
    torch.neg(source, out=out)  # first
if not bug:
    source.record_stream(side)
del source
newcomer = torch.full((N,), 5.0, device="cuda")  # second

torch.cuda.synchronize()
host.copy_(out)
print("result:", "ok" if (host == -1).all() else "wrong")
