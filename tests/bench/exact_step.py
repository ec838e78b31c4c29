# Prints the microseconds that one training step of a small transformer takes.
import time

import torch

STEPS = 5

layer = torch.nn.TransformerEncoderLayer(d_model=512, nhead=8, batch_first=True)
model = torch.nn.TransformerEncoder(layer, num_layers=4).cuda()
optimiser = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 128, 512, device="cuda")


def train(steps):
    began = time.perf_counter()
    for _ in range(steps):
        optimiser.zero_grad()
        model(batch).square().mean().backward()
        optimiser.step()
    torch.cuda.synchronize()
    return (time.perf_counter() - began) / steps


train(2)
print(f"time: {train(STEPS) * 1e6:.0f}")
