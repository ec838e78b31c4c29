# Trains a 4-layer transformer, and prints "torch MICROSECONDS" for one step.
# The timed part lasts equally long under any tool, so what a tool adds to the whole process is its start-up and exit.
import os
import time

import torch

WARM_UP_STEPS, TIMED_SECONDS = 3, float(os.environ.get("TIMED_SECONDS", 1))

layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True, device="cuda")
model = torch.nn.TransformerEncoder(layer, 4)
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 128, 512, device="cuda")


def step():
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()


if __name__ == "__main__":
    for _ in range(WARM_UP_STEPS):
        step()
    torch.cuda.synchronize()
    began, steps = time.perf_counter(), 0
    while time.perf_counter() - began < TIMED_SECONDS:
        step()
        steps += 1
    torch.cuda.synchronize()
    print(f"torch {(time.perf_counter() - began) * 1e6 / steps:.0f}")
