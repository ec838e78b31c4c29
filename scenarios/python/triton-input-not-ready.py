# expect: error stream-race
# requires: has_module torch
# report: add t.wait_stream(s) after
# requires: has_module triton
# A Triton kernel reads a tensor that a side stream has yet to upload. Its PTX comes from inside the cubin.
import sys

import torch
import triton
import triton.language as tl

N, BLOCK = 1024, 256
DELAY_CYCLES = 35_000_000
bug = sys.argv[1] == "bug"


@triton.jit
def twice(dst, src, count, SIZE: tl.constexpr):
    i = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(dst + i, 2 * tl.load(src + i, mask=i < count), mask=i < count)


upload = torch.cuda.Stream()
host = torch.full((N,), 3.0).pin_memory()
data, out = torch.zeros(N, device="cuda"), torch.zeros(N, device="cuda")
twice[(N // BLOCK,)](out, data, N, SIZE=BLOCK)  # compiles the kernel
torch.cuda._sleep(1)
torch.cuda.synchronize()

with torch.cuda.stream(upload):
    torch.cuda._sleep(DELAY_CYCLES)
    data.copy_(host, non_blocking=True)  # first
if not bug:
    torch.cuda.current_stream().wait_stream(upload)
twice[(N // BLOCK,)](out, data, N, SIZE=BLOCK)  # second

torch.cuda.synchronize()
host.copy_(out)
print("result:", "ok" if (host == 6).all() else "wrong")
