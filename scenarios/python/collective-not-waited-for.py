# expect: error stream-race
# requires: has_module torch
# requires: has_nvdisasm
# report: add work.wait() before line 24
# The result of an asynchronous collective is used without a wait. That NCCL's watchdog saw it end orders nothing.
import sys
import time

import torch
import torch.distributed as dist

bug = sys.argv[1] == "bug"

dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=torch.device("cuda:0"))
shard, gathered = torch.ones(1024, device="cuda"), torch.zeros(1024, device="cuda")
dist.all_gather_into_tensor(gathered, torch.neg(shard))
torch.neg(gathered)
torch.cuda.synchronize()

work = dist.all_gather_into_tensor(gathered, shard, async_op=True)  # first
time.sleep(0.5)
if not bug:
    work.wait()
out = torch.neg(gathered)  # second
print("result:", "ok" if (out == -1).all() else "wrong")
work.wait()
dist.destroy_process_group()
