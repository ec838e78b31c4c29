# requires: has_module torch
# launcher: env NCCL_SOCKET_IFNAME=lo
# bug: the gathered tensor is read without waiting for the collective
# DistributedDataParallel and an asynchronous collective on NCCL's own stream, with one rank.
import torch
import torch.distributed as dist
from program import bug, finish

torch.manual_seed(0)
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=torch.device("cuda", 0))
layer, x = torch.nn.Linear(256, 256).cuda(), torch.rand(32, 256)
model = torch.nn.parallel.DistributedDataParallel(layer)
for step in range(3):
    model(x.cuda()).sum().backward()
gathered = torch.zeros_like(layer.weight)
work = dist.all_gather_into_tensor(gathered, layer.weight.grad, async_op=True)
if not bug:
    work.wait()
finish(gathered / 3, x.sum(0).expand(256, 256))
dist.destroy_process_group()
