# expect: clean
# requires: has_module torch
# options: --confirm
# report-lacks: running the program a second time
# The program uses one stream. cuDNN clears a buffer of its own on another, which nothing ever waits for, and that must
# not leave the program's kernels in doubt.
import torch

LAYERS = 100

torch.set_grad_enabled(False)
convolution = torch.nn.Conv2d(4, 4, 3, padding="same", device="cuda")
image = torch.ones(1, 4, 32, 32, device="cuda")
for _ in range(LAYERS):
    image = torch.tanh(convolution(image))
print("result:", "ok" if image.abs().max().item() <= 1 else "wrong")
