# requires: has_module torch
# bug: the compute stream does not wait for the upload
# A side stream uploads the next batch while this one is computed; record_stream keeps each batch alive.
import torch
from program import bug, finish

torch.manual_seed(0)
batches = [torch.randn(256, 256).pin_memory() for _ in range(8)]
weight = torch.randn(256, 256)
device_weight, total = weight.cuda(), torch.zeros(256, 256, device="cuda")
upload, compute = torch.cuda.Stream(), torch.cuda.current_stream()


def prefetch(batch):
    with torch.cuda.stream(upload):
        return batch.to("cuda", non_blocking=True)


coming = prefetch(batches[0])
for following in batches[1:] + [None]:
    if not bug:
        compute.wait_stream(upload)
    batch = coming
    batch.record_stream(compute)
    if following is not None:
        coming = prefetch(following)
    total += torch.relu(batch @ device_weight)
finish(total, sum(torch.relu(batch @ weight) for batch in batches))
