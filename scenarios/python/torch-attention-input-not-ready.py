# expect: error stream-race
# findings: any
# requires: has_module torch
# report: of cudnnBackendExecute
# cuDNN's fused attention reads values that a side stream has yet to upload.
import sys

import torch
from torch.nn.functional import scaled_dot_product_attention as attention

DELAY_CYCLES = 35_000_000
bug = sys.argv[1] == "bug"

upload = torch.cuda.Stream()
host = torch.ones(2, 4, 128, 64, dtype=torch.bfloat16).pin_memory()
keys = torch.zeros_like(host, device="cuda")
torch.backends.cuda.enable_flash_sdp(False)
torch.backends.cuda.enable_mem_efficient_sdp(False)
torch.backends.cuda.enable_math_sdp(False)
data = torch.zeros_like(host, device="cuda")
attention(keys, keys, data, is_causal=True)  # loads the kernels
torch.cuda._sleep(1)
torch.cuda.synchronize()

with torch.cuda.stream(upload):
    torch.cuda._sleep(DELAY_CYCLES)
    data.copy_(host, non_blocking=True)  # first
if not bug:
    torch.cuda.current_stream().wait_stream(upload)
out = attention(keys, keys, data, is_causal=True)  # second

torch.cuda.synchronize()
print("result:", "ok" if (out > 0.9).all() else "wrong")
