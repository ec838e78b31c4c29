# Trains a transformer on three streams, and prints "step MICROSECONDS" for one step.
# One stream uploads the next batch, and another runs a frozen teacher beside the student's forward pass.
import time

import torch
from torch import nn

WIDTH, BATCH, SEQUENCE = 512, 8, 128
WARM_UP_STEPS, TIMED_SECONDS = 3, 2.0


def encoder(layers):
    layer = nn.TransformerEncoderLayer(WIDTH, 8, 4 * WIDTH, batch_first=True, device="cuda")
    return nn.TransformerEncoder(layer, layers)


student, teacher = encoder(4), encoder(2).requires_grad_(False)
optimizer = torch.optim.AdamW(student.parameters())
samples = torch.randn(BATCH, SEQUENCE, WIDTH).pin_memory()
main, uploading, teaching = torch.cuda.current_stream(), torch.cuda.Stream(), torch.cuda.Stream()


def upload():
    with torch.cuda.stream(uploading):
        return samples.to("cuda", non_blocking=True)


def step(batch):
    """Returns the next batch."""
    for stream in main, teaching:
        stream.wait_stream(uploading)
        batch.record_stream(stream)
    following = upload()
    with torch.cuda.stream(teaching):
        target = teacher(batch)
    answer = student(batch)
    main.wait_stream(teaching)
    target.record_stream(main)
    optimizer.zero_grad()
    nn.functional.mse_loss(answer, target).backward()
    optimizer.step()
    return following


torch.cuda.synchronize()
batch = upload()
for _ in range(WARM_UP_STEPS):
    batch = step(batch)
torch.cuda.synchronize()
began, steps = time.perf_counter(), 0
while time.perf_counter() - began < TIMED_SECONDS:
    batch = step(batch)
    steps += 1
torch.cuda.synchronize()
print(f"step {(time.perf_counter() - began) * 1e6 / steps:.0f}")
