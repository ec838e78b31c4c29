# expect: error stream-race
# findings: any
# requires: has_module torch
# report: tensor x of cudnnBackendExecute
# A convolution, through cuDNN's graph API, reads a batch that a side stream has yet to upload.
import sys

import torch

DELAY_CYCLES = 35_000_000
bug = sys.argv[1] == "bug"

upload = torch.cuda.Stream()
host = torch.ones(4, 16, 8, 8, dtype=torch.float16).to(memory_format=torch.channels_last).pin_memory()
weight = torch.ones(16, 16, 3, 3, dtype=torch.float16, device="cuda").to(memory_format=torch.channels_last)
data = torch.zeros_like(host, device="cuda")
torch.conv2d(data, weight)  # loads the kernels
torch.cuda._sleep(1)
torch.cuda.synchronize()

with torch.cuda.stream(upload):
    torch.cuda._sleep(DELAY_CYCLES)
    data.copy_(host, non_blocking=True)  # first
if not bug:
    torch.cuda.current_stream().wait_stream(upload)
out = torch.conv2d(data, weight)  # second

torch.cuda.synchronize()
print("result:", "ok" if (out == 144).all() else "wrong")
