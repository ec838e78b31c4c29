# requires: has_module torch
# bug: the loss does not wait for the second tower
# Two towers run on two streams; autograd's thread runs each backward pass on its tower's stream and joins them.
import torch
from program import bug, finish

torch.manual_seed(0)
host = [torch.randn(128, 128).mul(0.1).requires_grad_() for _ in range(3)]
x, left, right = [tensor.detach().cuda().requires_grad_() for tensor in host]
side, main = torch.cuda.Stream(), torch.cuda.current_stream()
for step in range(3):
    side.wait_stream(main)
    with torch.cuda.stream(side):
        second = torch.tanh(x @ right)
    first = torch.sigmoid(x @ left)
    if not bug:
        main.wait_stream(side)
    second.record_stream(main)
    (first * second).sum().backward()
    (torch.sigmoid(host[0] @ host[1]) * torch.tanh(host[0] @ host[2])).sum().backward()
finish(x.grad, host[0].grad)
