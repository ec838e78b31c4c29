# Trains a 4-layer transformer, and prints "torch MICROSECONDS" for one step.
import torch
from timing import print_times

layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True, device="cuda")
model = torch.nn.TransformerEncoder(layer, 4)
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 128, 512, device="cuda")


def step():
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()


if __name__ == "__main__":
    print_times({"torch": step})
