# expect: clean
# requires: has_module torch
# requires: has_nvdisasm
# limit: 120
# A DataLoader's thread refills pinned buffers while reductions run. The padding of a reduction's arguments often holds
# a stale pointer to such a buffer, which the kernel never follows.
import torch
from torch.utils.data import DataLoader, TensorDataset

SAMPLES, FEATURES, EPOCHS = 4096, 300, 2

samples = TensorDataset(torch.ones(SAMPLES, FEATURES), torch.ones(SAMPLES, dtype=torch.int64))
loader = DataLoader(samples, batch_size=32, num_workers=2, pin_memory=True)

total = torch.zeros((), dtype=torch.float64, device="cuda")
for _ in range(EPOCHS):
    for features, labels in loader:
        total = total + features.cuda(non_blocking=True).double().sum() + labels.cuda(non_blocking=True).sum()
print("result:", "ok" if total.item() == EPOCHS * SAMPLES * (FEATURES + 1) else "wrong")
