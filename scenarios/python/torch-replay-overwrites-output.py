# expect: error graph-relaunch
# requires: has_module torch
# requires: has_nvdisasm
# Every replay of a graph writes the same output tensor, which a side stream is still downloading.
import sys

import torch

N, REPLAYS = 4096, 3
DELAY_CYCLES = 35_000_000
bug = sys.argv[1] == "bug"

main, download = torch.cuda.current_stream(), torch.cuda.Stream()
results = torch.zeros(REPLAYS, N).pin_memory()
static_input = torch.zeros(N, device="cuda")
torch.cuda._sleep(1)  # loads the kernel
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    static_output = static_input + 10

for replay in range(REPLAYS):
    static_input.fill_(replay)
    graph.replay()  # second
    download.wait_stream(main)
    with torch.cuda.stream(download):
        torch.cuda._sleep(DELAY_CYCLES)
        results[replay].copy_(static_output, non_blocking=True)  # first
    if not bug:
        main.wait_stream(download)

torch.cuda.synchronize()
print("result:", "ok" if results[:, 0].tolist() == [10, 11, 12] else "wrong")
