# requires: has_module torch
# Ordinary tensor operations, on contiguous, transposed, sliced and broadcast operands of several types.
import torch
import torch.nn.functional as F
from workload import HIDDEN, tour

ROWS = 131

torch.manual_seed(0)
a = torch.randn(ROWS, HIDDEN, device="cuda")
b = torch.rand(ROWS, HIDDEN, device="cuda") + 0.5
row = torch.randn(HIDDEN, device="cuda")
rows = torch.randint(ROWS, (45,), device="cuda")


def totals(*results):
    return [torch.stack([result.detach().float().sum() for result in results]).sum().item()]


def unary():
    names = "abs neg exp log log1p sqrt rsqrt reciprocal sin cos tanh erf sigmoid floor round sign".split()
    return totals(*(getattr(torch, name)(b) for name in names), b.t().exp(), b[:, 1:].log(), b[::2, ::3].sqrt())


def binary():
    results = []
    for dtype in (torch.float32, torch.float16, torch.bfloat16, torch.float64):
        x, y = a.to(dtype), b.to(dtype)
        results += [x + y, x * y, x / y, x - row.to(dtype), x * 3, torch.maximum(x, y), x > y, x[:, 1:] + y[:, :-1]]
    return totals(*results, torch.lerp(a, b, 0.3), torch.addcmul(a, a, b), a.clamp(-1, 1), b.pow(a), a.atan2(b))


def integers():
    whole = (b * 100).long()
    return totals(whole % 7, whole // 3, whole & 5, whole << 1, whole.int() + 1, whole.to(torch.uint8), ~(whole == 60),
                  torch.where(a > 0, a, b), a.masked_fill(b > 1, 0), torch.bincount(whole.flatten()))


def reductions():
    return totals(a.sum(0), a.sum(1), a.mean(), a.amax(1), a.min(0).values, a.argmax(1), a.var(1), a.norm(dim=0),
                  a.logsumexp(1), (a > 0).any(1), (b > 0).all(), b[:, :9].prod(1), a.cumsum(0), a.cumsum(1),
                  a.flatten().cumsum(0), a.cummax(1).values, torch.randn(1 << 20, device="cuda").sum())


def layouts():
    return totals(a.t().contiguous(), torch.cat([a, b]), torch.cat([a[:, :7], b], 1), a.flip(1), a.roll(5, 0),
                  a.tril(), a.triu(2), a.repeat(2, 1), F.pad(a, (1, 2, 3, 4)), torch.eye(33, device="cuda"),
                  torch.linspace(0, 1, 1001, device="cuda"), torch.arange(777, device="cuda"))


def indexing():
    columns = torch.randint(HIDDEN, (ROWS, 5), device="cuda")
    return totals(a[rows], a.index_select(0, rows), a.gather(1, columns), a.scatter_add(1, columns, b),
                  a.index_add(0, rows, b[:45]), a.index_put((rows,), row), a[a > 2], (a > 2).nonzero(),
                  a.sort(1).values, a.topk(5).values, rows.unique(), torch.searchsorted(row.sort().values, a[0]))


def random():
    return totals(torch.bernoulli(b / 2), torch.randperm(301, device="cuda"), torch.multinomial(b, 3),
                  torch.empty_like(a).exponential_(), F.dropout(a, 0.2))


def layers():
    x = a.clone().requires_grad_()
    image = x[:128].view(2, 4, 64, 64)
    results = [F.gelu(x), F.silu(x), F.leaky_relu(x), F.softplus(x), F.softmax(x, 0), F.log_softmax(x, 1),
               F.layer_norm(x, (HIDDEN,)), F.group_norm(image, 2), F.max_pool2d(image, 3, 2), F.avg_pool2d(image, 2),
               F.adaptive_avg_pool2d(image, 5), F.interpolate(image, scale_factor=1.5, mode="bilinear"),
               F.interpolate(image, scale_factor=2), F.embedding(rows, x), F.mse_loss(x, b), F.smooth_l1_loss(x, b)]
    sum(result.sum() for result in results).backward()
    return totals(x.grad)


tour([unary, binary, integers, reductions, layouts, indexing, random, layers])
