# frameworks.py WORKLOAD...: prints "WORKLOAD MICROSECONDS" for one step of each. The models have random weights.
import os
import sys

from timing import Step, print_times  # first, as it takes a lock for the start-up

import torch

DEVICE = "cuda"


def training() -> Step:
    import transformer

    return transformer.step


def resnet() -> Step:
    import torchvision

    model = torchvision.models.resnet18().to(DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    scaler = torch.amp.GradScaler(DEVICE)
    images = torch.utils.data.TensorDataset(torch.randn(64, 3, 96, 96), torch.randint(1000, (64,)))
    sampler = torch.utils.data.RandomSampler(images, replacement=True, num_samples=1 << 24)
    batches = iter(torch.utils.data.DataLoader(images, 32, sampler=sampler, num_workers=2, pin_memory=True))

    def step() -> None:
        inputs, labels = (part.to(DEVICE, non_blocking=True) for part in next(batches))
        optimizer.zero_grad()
        with torch.autocast(DEVICE):
            loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()

    return step


def offload() -> Step:
    import transformer

    def step() -> None:
        with torch.autograd.graph.save_on_cpu(pin_memory=True):
            transformer.step()

    return step


def generate() -> Step:
    import transformers

    config = transformers.LlamaConfig(hidden_size=512, intermediate_size=1024, num_hidden_layers=4, num_attention_heads=8)
    model = transformers.LlamaForCausalLM(config).to(DEVICE).eval()
    prompt = torch.ones(1, 32, dtype=torch.long, device=DEVICE)
    return lambda: model.generate(prompt, min_new_tokens=16, max_new_tokens=16, cache_implementation="offloaded")


if __name__ == "__main__":
    makers = {"torch": training, "resnet": resnet, "offload": offload, "generate": generate}
    # PyTorch's sanitizer starts CUDA in a loader's forked workers, which then fail.
    refused = {"resnet"} if os.environ.get("TORCH_CUDA_SANITIZER") else set()
    print_times({name: makers[name]() for name in sys.argv[1:] if name not in refused})
