# expect: error graph-stale-memory
# requires: has_module torch
# requires: has_nvdisasm
# launcher: env PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
# report: 16 KiB of a pool's memory allocated at torch-graph-uses-freed-tensor.py:14
# report: give it new values with copy_()
# A graph's input is given a new tensor in place of new values, so the graph goes on reading the old one's block.
import sys

import torch

bug = sys.argv[1] == "bug"

batch = torch.zeros(4096, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    out = batch * 2 + 1

fresh = torch.ones(4096, device="cuda")
batch = fresh if bug else batch.copy_(fresh)  # first
graph.replay()  # second
print("result:", "ok" if (out == 3).all() else "wrong")
