# expect: error stream-race
# requires: has_module torch
# requires: has_nvdisasm
# report: of a pool's memory
# A kernel reads a view that starts deep inside a tensor, all of which a side stream has yet to fill.
import sys

import torch

ROWS, COLUMNS = 64, 1024
DELAY_CYCLES = 35_000_000
bug = sys.argv[1] == "bug"

side = torch.cuda.Stream()
host = torch.empty(COLUMNS, pin_memory=True)
scores = torch.zeros(ROWS, COLUMNS, device="cuda")
out = torch.neg(scores[-1])  # loads the kernel
torch.cuda._sleep(1)
torch.cuda.synchronize()

with torch.cuda.stream(side):
    torch.cuda._sleep(DELAY_CYCLES)
    scores.fill_(4)  # first
if not bug:
    torch.cuda.current_stream().wait_stream(side)
torch.neg(scores[-1], out=out)  # second

torch.cuda.synchronize()
host.copy_(out)
print("result:", "ok" if (host == -4).all() else "wrong")
