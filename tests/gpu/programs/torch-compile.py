# requires: has_module torch
# launcher: env TORCHINDUCTOR_COMPILE_THREADS=1
# bug: the compiled function does not wait for the stream that makes its input
# Inductor's Triton kernels, first launched one by one and then replayed as a graph.
import torch
from program import bug, finish


def normalise(x):
    return torch.softmax(x * 2 + 1, dim=1)


compiled = torch.compile(normalise, mode="reduce-overhead")
torch.manual_seed(0)
source = torch.randn(64, 512, device="cuda")
x, total = torch.zeros_like(source), torch.zeros_like(source)
producer, main = torch.cuda.Stream(), torch.cuda.current_stream()
for step in range(5):
    producer.wait_stream(main)
    with torch.cuda.stream(producer):
        torch.mul(source, step, out=x)
    if not bug:
        main.wait_stream(producer)
    total += compiled(x)
finish(total, sum(normalise(source.cpu() * step) for step in range(5)))
