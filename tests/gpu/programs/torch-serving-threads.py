# requires: has_module torch
# Four threads share one attention layer in half precision, each on a stream of its own.
from concurrent.futures import ThreadPoolExecutor

import torch
from program import finish

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True).eval()
requests = [torch.randn(2, 64, 128) for _ in range(12)]
with torch.no_grad():
    expected = torch.stack([layer(request) for request in requests])
layer.cuda().half()
torch.cuda.synchronize()


def serve(request):
    with torch.no_grad(), torch.cuda.stream(torch.cuda.Stream()):
        return layer(request.cuda().half()).float().cpu()


with ThreadPoolExecutor(4) as pool:
    finish(torch.stack(list(pool.map(serve, requests))), expected, 2e-2)
