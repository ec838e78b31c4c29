# requires: has_module torch
# bug: a replay does not wait for the stream that refills its input
# A captured graph forks into two branches, and is replayed on input that another stream refills.
import torch
from program import bug, finish

torch.manual_seed(0)
weight, static_input = torch.randn(128, 128, device="cuda"), torch.zeros(128, 128, device="cuda")
branch, refill, main = torch.cuda.Stream(), torch.cuda.Stream(), torch.cuda.current_stream()


def forward(x):
    here = torch.cuda.current_stream()
    branch.wait_stream(here)
    with torch.cuda.stream(branch):
        gate = torch.sigmoid(x)
    product = x @ weight
    here.wait_stream(branch)
    return product * gate


forward(static_input)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    static_output = forward(static_input)
total = torch.zeros_like(weight)
for step in range(4):
    refill.wait_stream(main)
    with torch.cuda.stream(refill):
        static_input.fill_(step)
    if not bug:
        main.wait_stream(refill)
    graph.replay()
    total += static_output
inputs = [torch.full((128, 128), float(step)) for step in range(4)]
finish(total, sum(x @ weight.cpu() * torch.sigmoid(x) for x in inputs))
