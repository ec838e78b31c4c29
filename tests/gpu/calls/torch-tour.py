# requires: has_module torch
# parts: 6
# What PyTorch asks of the libraries: cuDNN's graphs, recurrent networks and losses, and sparse products.
import torch
import torch.nn.functional as F
from library import finish, share
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel


def random(*shape, dtype=torch.float32):
    return torch.randn(*shape, device="cuda", dtype=dtype, requires_grad=True)


def convolutions(dtype, layout):
    for options in dict(kernel_size=3, padding=1), dict(kernel_size=1, stride=2), dict(kernel_size=3, stride=2), \
            dict(kernel_size=3, dilation=2, stride=2, padding=1, groups=2):
        layers = nn.Sequential(nn.Conv2d(16, 16, **options), nn.BatchNorm2d(16)).to("cuda", memory_format=layout)
        images = random(4, 16, 14, 14).to(memory_format=layout)
        with torch.autocast("cuda", dtype, enabled=dtype != torch.float32):
            layers(images).sum().backward()
            layers.eval()(images)
    nn.ConvTranspose3d(4, 4, 3, stride=2).cuda()(random(2, 4, 5, 6, 7)).sum().backward()


def exact_convolutions():
    torch.backends.cudnn.allow_tf32 = False
    convolutions(torch.float32, torch.contiguous_format)
    convolutions(torch.float32, torch.channels_last)


def attention():
    for queries, causal, biased in (128, False, False), (128, True, False), (64, True, False), (128, False, True):
        q, k, v = (random(2, 4, length, 64, dtype=torch.bfloat16) for length in (queries, 128, 128))
        bias = torch.randn(2, 4, queries, 128, device="cuda", dtype=torch.bfloat16) if biased else None
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            F.scaled_dot_product_attention(q, k, v, bias, 0.1 * biased, causal).sum().backward()


def recurrent():
    torch.backends.cudnn.allow_tf32 = False
    for network in nn.LSTM(24, 32, 2, bidirectional=True), nn.GRU(24, 32, batch_first=True), nn.RNN(24, 32, bias=False):
        network.cuda()(random(7, 5, 24))[0].sum().backward()
        packed = nn.utils.rnn.pack_sequence([random(length, 24) for length in (6, 4, 1)])
        network(packed)[0].data.sum().backward()


def losses_and_sampling():
    targets = torch.randint(1, 9, (12,), dtype=torch.int32)
    F.ctc_loss(random(20, 3, 9).log_softmax(2), targets, [20] * 3, [4] * 3).backward()
    lengths = [torch.full((3,), length, dtype=torch.int32, device="cuda") for length in (20, 4)]
    F.ctc_loss(random(20, 3, 9).log_softmax(2), targets.cuda(), *lengths).backward()
    F.grid_sample(random(2, 3, 8, 8), random(2, 5, 5, 2), align_corners=True).sum().backward()


def sparse_products():
    matrix = (torch.randn(64, 64, device="cuda") > 1).float().to_sparse_csr()
    matrix @ matrix, matrix @ torch.randn(64, 8, device="cuda"), matrix @ torch.randn(64, device="cuda")


stops = [exact_convolutions, lambda: convolutions(torch.float16, torch.channels_last), attention, recurrent,
         losses_and_sampling, sparse_products]
for stop in share(stops):
    stop()
torch.cuda.synchronize()
finish()
