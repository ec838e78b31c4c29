# expect: clean
# requires: has_module torch && has_module triton && has_capability 9.0
# report-lacks: a tensor map
# Two streams run a Triton kernel that loads one tensor through TMA, and stores to another of its own.
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

ROWS, BLOCK = 128, 32


@triton.jit
def twice(target, source, SIZE: tl.constexpr):
    corner = [tl.program_id(0) * SIZE, 0]
    target.store(corner, 2 * source.load(corner))


def described(tensor):
    return TensorDescriptor.from_tensor(tensor, [BLOCK, BLOCK])


data, outputs = torch.ones(ROWS, BLOCK, device="cuda"), torch.zeros(2, ROWS, BLOCK, device="cuda")
torch.cuda.synchronize()
for out in outputs:
    with torch.cuda.stream(torch.cuda.Stream()):
        twice[(ROWS // BLOCK,)](described(out), described(data), SIZE=BLOCK)
torch.cuda.synchronize()
print("result:", "ok" if (outputs == 2).all() else "wrong")
