# requires: has_module torch && has_module timm
# Depthwise convolutions, squeeze and excitation, and windowed attention, forward and backward in half precision.
import timm
import torch
from workload import finish

torch.manual_seed(0)
sums = []
for name in "convnext_atto", "efficientnet_b0", "vit_tiny_patch16_224", "swin_tiny_patch4_window7_224":
    total = timm.create_model(name).cuda().half()(torch.randn(2, 3, 224, 224, device="cuda").half()).float().sum()
    total.backward()
    sums.append(total.item())
finish(*sums)
