# requires: has_module torch
# Forked workers make batches, a thread pins them, and the pinned blocks are recycled while uploads are in flight.
import torch
from program import finish
from torch.utils.data import DataLoader, TensorDataset

if __name__ == "__main__":
    torch.manual_seed(0)
    samples = torch.rand(1024, 512)
    loader = DataLoader(TensorDataset(samples), batch_size=64, num_workers=2, pin_memory=True)
    total = torch.zeros(512, device="cuda")
    for epoch in range(2):
        for (batch,) in loader:
            total += batch.cuda(non_blocking=True).square().sum(0)
    finish(total, 2 * samples.square().sum(0))
