# expect: clean
# requires: has_module torch
# A model is warmed up on a side stream, captured by torch.cuda.graph, and replayed on inputs copied into place.
import torch
from torch import nn

WIDTH, BATCH = 256, 64

torch.manual_seed(0)
torch.set_grad_enabled(False)
model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)).cuda()
static_input = torch.zeros(BATCH, WIDTH, device="cuda")

side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    model(static_input)
torch.cuda.current_stream().wait_stream(side)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    static_output = model(static_input)

ok = True
for _ in range(5):
    batch = torch.randn(BATCH, WIDTH, device="cuda")
    static_input.copy_(batch)
    graph.replay()
    ok &= torch.allclose(static_output, model(batch), atol=1e-4)
print("result:", "ok" if ok else "wrong")
