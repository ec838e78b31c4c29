# expect: error stream-race
# requires: has_module torch
# report: add t.wait_stream(s) after
# requires: has_nvdisasm
# Two layers run on their own streams, and a hook copies each gradient into its row of one bucket. The last hook has the
# bucket averaged, after waiting for its own stream alone.
import sys

import torch

N = 1024
DELAY_CYCLES = 100_000_000
bug = sys.argv[1] == "bug"

main, averaging = torch.cuda.current_stream(), torch.cuda.Stream()
layers = [(torch.ones(N, device="cuda", requires_grad=True), torch.cuda.Stream()) for _ in range(2)]
bucket, host = torch.zeros(2, N, device="cuda"), torch.empty(2, N, pin_memory=True)
fillers = []


def collect(weight):
    row = bucket[len(fillers)]
    if not fillers:
        torch.cuda._sleep(DELAY_CYCLES)
    row.copy_(weight.grad)  # first
    fillers.append(torch.cuda.current_stream())
    if len(fillers) == len(layers):
        averaging.wait_stream(fillers[1])
        if waits_for_both:
            averaging.wait_stream(fillers[0])
        with torch.cuda.stream(averaging):
            bucket.mul_(0.5)  # second


for weight, _ in layers:
    weight.register_post_accumulate_grad_hook(collect)
for waits_for_both in True, not bug:  # the first step loads the kernels
    fillers.clear()
    bucket.zero_()
    torch.cuda.synchronize()
    losses = []
    for weight, stream in layers:
        weight.grad = None
        with torch.cuda.stream(stream):
            losses.append((6 * weight).sum())
        main.wait_stream(stream)
    (losses[0] + losses[1]).backward()
    torch.cuda.synchronize()

host.copy_(bucket)
print("result:", "ok" if (host == 3).all() else "wrong")
