# requires: has_module torch
# requires: has_module timm
# bug: timm's PrefetchLoader reuses a batch's memory without waiting for the stream that consumes it
# bug-is: error
# The loader allocates each batch on its own stream. record_stream makes the allocator wait for the consumer.
import torch
from program import bug, finish
from timm.data.loader import PrefetchLoader

SHAPE, BATCHES, MEAN, SPREAD = (16, 3, 32, 32), 8, 0.25, 0.5

torch.manual_seed(0)
batches = [(torch.randint(256, SHAPE, dtype=torch.uint8).pin_memory(), torch.rand(SHAPE[0], 1, 1, 1).pin_memory())
           for _ in range(BATCHES)]
total = torch.zeros(SHAPE, device="cuda")
for images, weights in PrefetchLoader(batches, mean=(MEAN,) * 3, std=(SPREAD,) * 3):
    if not bug:
        images.record_stream(torch.cuda.current_stream())
        weights.record_stream(torch.cuda.current_stream())
    total += images * weights
finish(total, sum((images / 255 - MEAN) / SPREAD * weights for images, weights in batches))
