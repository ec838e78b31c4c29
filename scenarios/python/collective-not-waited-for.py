# expect: error stream-race
# requires: has_module torch
# requires: has_nvdisasm
# report: add work.wait() before line 24
# The result of an asynchronous collective is used without a wait. The delay keeps NCCL's watchdog from seeing it end.
import sys

import torch
import torch.distributed as dist

bug = sys.argv[1] == "bug"

dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=torch.device("cuda:0"))
shard, gathered = torch.ones(1024, device="cuda"), torch.zeros(1024, device="cuda")
dist.all_gather_into_tensor(gathered, torch.neg(shard))
torch.neg(gathered)
torch.cuda._sleep(1)
torch.cuda.synchronize()

torch.cuda._sleep(400_000_000)
work = dist.all_gather_into_tensor(gathered, shard, async_op=True)  # first
if not bug:
    work.wait()
out = torch.neg(gathered)  # second
print("result:", "ok" if (out == -1).all() else "wrong")
work.wait()
dist.destroy_process_group()
