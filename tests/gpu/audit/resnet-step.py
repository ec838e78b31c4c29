# requires: has_module torch && has_module timm
# ResNet-18 under autocast, trained with SGD and a gradient scaler.
import timm
import torch
from workload import BATCH, finish

CLASSES = 37

torch.manual_seed(0)
model = timm.create_model("resnet18", pretrained=False, num_classes=CLASSES).cuda().train()
images = torch.randn(BATCH, 3, 64, 64, device="cuda")
labels = torch.randint(CLASSES, (BATCH,), device="cuda")
optimiser = torch.optim.SGD(model.parameters(), lr=1e-2, momentum=0.9, weight_decay=1e-4)
scaler = torch.amp.GradScaler("cuda", init_scale=64.0)
with torch.autocast("cuda", torch.float16):
    loss = torch.nn.functional.cross_entropy(model(images), labels, label_smoothing=0.1)
scaler.scale(loss).backward()
scaler.step(optimiser)
scaler.update()
finish(loss.item())
