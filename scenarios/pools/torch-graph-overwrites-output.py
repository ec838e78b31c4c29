# expect: error graph-stale-memory
# requires: has_module torch
# requires: has_nvdisasm
# report: overwrites a live block, whose value is then read
# Two graphs share a pool, so one's output lies where the other has a temporary. It must be used before that one runs.
import sys

import torch

bug = sys.argv[1] == "bug"

source, total = torch.ones(4096, device="cuda"), torch.zeros(4096, device="cuda")
pool, summing, negating = torch.cuda.graph_pool_handle(), torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
with torch.cuda.graph(summing, pool=pool):
    total += source * 50
with torch.cuda.graph(negating, pool=pool):
    negated = -source

ok = True
for _ in range(3):
    negating.replay()  # first
    kept = negated if bug else negated.clone()
    summing.replay()  # second
    ok &= bool((kept == -1).all())
print("result:", "ok" if ok else "wrong")
