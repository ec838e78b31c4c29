# requires: has_module torch
# launcher: env PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync
# bug: the consumer does not wait for the producer
# Tensors from cudaMallocAsync are made on one stream and dropped while another still reads them.
import torch
from program import bug, finish

producer, consumer = torch.cuda.Stream(), torch.cuda.Stream()
with torch.cuda.stream(consumer):
    total = torch.zeros(1 << 16, device="cuda")
for step in range(8):
    with torch.cuda.stream(producer):
        part = torch.empty(1 << 16, device="cuda")
        consumer.wait_stream(producer)  # the memory exists from here on, in either form
        part.fill_(step)
    if not bug:
        consumer.wait_stream(producer)
    with torch.cuda.stream(consumer):
        total += part * 2
    part.record_stream(consumer)
torch.cuda.synchronize()
finish(total, torch.full((1 << 16,), 56.0))
