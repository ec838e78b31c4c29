# expect: clean
# requires: has_module torch
# limit: 120
# A graph holds a whole training step, with dropout. PyTorch itself fills the generator's seed on the capture stream and
# again at each replay with no wait between, which no user can mend.
import torch
from torch import nn

WIDTH, BATCH, WARM_UP_STEPS, REPLAYS = 128, 64, 3, 20

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Dropout(0.1), nn.Linear(2 * WIDTH, WIDTH)).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3, capturable=True)
static_batch = torch.randn(BATCH, WIDTH, device="cuda")


def train():
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(static_batch), static_batch)
    loss.backward()
    optimizer.step()
    return loss.detach()


side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    for _ in range(WARM_UP_STEPS):
        train()
torch.cuda.current_stream().wait_stream(side)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    static_loss = train()

losses = []
for _ in range(REPLAYS):
    static_batch.copy_(torch.randn_like(static_batch))
    graph.replay()
    losses.append(static_loss.clone())
print("result:", "ok" if losses[-1].item() < losses[0].item() else "wrong")
