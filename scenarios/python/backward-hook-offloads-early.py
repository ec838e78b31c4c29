# expect: error stream-race
# requires: has_module torch
# requires: has_nvdisasm
# report: in the backward node
# report-lacks: libcublas
# A gradient hook downloads on a side stream that has not waited for the backward pass, which autograd's thread runs.
import sys

import torch

N, BATCH = 256, 32
bug = sys.argv[1] == "bug"

layer = torch.nn.Linear(N, N, bias=False, device="cuda")
offloaded = torch.zeros(N, N).pin_memory()
side = torch.cuda.Stream()


def offload(weight):
    if not bug:
        side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        offloaded.copy_(weight.grad, non_blocking=True)  # second


layer.weight.register_post_accumulate_grad_hook(offload)
loss = layer(torch.ones(BATCH, N, device="cuda")).sum()
loss.backward()  # first

torch.cuda.synchronize()
print("result:", "ok" if bool((offloaded == BATCH).all()) else "wrong")
