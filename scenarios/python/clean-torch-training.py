# expect: clean
# requires: has_module torch
# same-alone: ^loss
# limit: 120
# A training loop with pinned batches, whose losses must be the same to the bit with and without the tracer.
import torch
from torch import nn

WIDTH, BATCH, STEPS = 256, 64, 20

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.LayerNorm(4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH))
model.cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
batches = torch.randn(2, BATCH, WIDTH).pin_memory()

losses = []
for step in range(STEPS):
    batch = batches[step % 2].to("cuda", non_blocking=True)
    loss = nn.functional.mse_loss(model(batch), batch)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
    print("loss", step, losses[-1].hex())
print("result:", "ok" if losses[-1] < losses[0] else "wrong")
