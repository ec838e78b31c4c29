# requires: has_module torch
# launcher: env PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
# bug: the sum does not wait for the stream that fills its input
# Ever larger tensors make the allocator map more memory into its segments, and empty_cache unmaps it.
import torch
from program import bug, finish

side, main = torch.cuda.Stream(), torch.cuda.current_stream()
sizes, sums = [step << 22 for step in range(1, 6)], []
for size in sizes:
    with torch.cuda.stream(side):
        block = torch.ones(size, device="cuda")
    if not bug:
        main.wait_stream(side)
    block.record_stream(main)
    sums.append(block.sum())
    del block
    if len(sums) == 3:
        torch.cuda.synchronize()
        torch.cuda.empty_cache()
finish(torch.stack(sums), sizes)
