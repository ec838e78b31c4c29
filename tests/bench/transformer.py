# Trains a 4-layer transformer, and prints "torch MICROSECONDS" for one step.
# The timed part lasts equally long under any tool, so what a tool adds to the whole process is its start-up and exit.
import torch
from timing import print_time

layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True, device="cuda")
model = torch.nn.TransformerEncoder(layer, 4)
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 128, 512, device="cuda")


def step():
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()


if __name__ == "__main__":
    print_time("torch", step)
