# expect: clean
# requires: has_module torch
# requires: has_nvdisasm
# Two streams run one model, with convolutions and products in bfloat16. They only read its weights.
import torch
from torch import nn

model = nn.Sequential(nn.Conv2d(16, 16, 3, stride=2), nn.BatchNorm2d(16), nn.Flatten(), nn.Linear(16 * 7 * 7, 512))
model = model.to("cuda", torch.bfloat16).eval().requires_grad_(False)
images = torch.ones(8, 16, 16, 16, device="cuda", dtype=torch.bfloat16)
torch.cuda.synchronize()
outputs = []
for stream in torch.cuda.Stream(), torch.cuda.Stream():
    with torch.cuda.stream(stream):
        outputs.append(model(images))
torch.cuda.synchronize()
print("result:", "ok" if torch.equal(*outputs) else "wrong")
