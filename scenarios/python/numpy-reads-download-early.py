# expect: error host-race
# requires: has_module torch
# report: add s.synchronize() after
# NumPy reads a pinned tensor while a non-blocking copy has yet to fill it.
import sys

import torch

N = 1024
DELAY_CYCLES = 35_000_000
bug = sys.argv[1] == "bug"

host = torch.zeros(N).pin_memory()
view = host.numpy()
data = torch.full((N,), 3.0, device="cuda")
torch.cuda._sleep(1)  # loads the kernel
torch.cuda.synchronize()

torch.cuda._sleep(DELAY_CYCLES)
host.copy_(data, non_blocking=True)  # first
if not bug:
    torch.cuda.current_stream().synchronize()
total = view.sum()  # second

torch.cuda.synchronize()
print("result:", "ok" if total == 3 * N else "wrong")
