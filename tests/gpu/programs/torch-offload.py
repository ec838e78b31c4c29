# requires: has_module torch
# bug: the CPU reads a downloaded activation without waiting for its event
# Activations go to two pinned buffers on a side stream, and the CPU sums one while the other is being filled.
import torch
from program import bug, finish

download, main = torch.cuda.Stream(), torch.cuda.current_stream()
buffers = [torch.zeros(1 << 14).pin_memory() for _ in range(2)]
arrived = [torch.cuda.Event() for _ in buffers]
x, total = torch.zeros(1 << 14, device="cuda"), torch.zeros(1 << 14)
for step in range(9):
    if step < 8:
        x = x + 1
        download.wait_stream(main)
        with torch.cuda.stream(download):
            buffers[step % 2].copy_(x, non_blocking=True)
            arrived[step % 2].record()
        x.record_stream(download)
    if step > 0:
        if not bug:
            arrived[(step - 1) % 2].synchronize()
        total += buffers[(step - 1) % 2]
finish(total, torch.full((1 << 14,), 36.0))
