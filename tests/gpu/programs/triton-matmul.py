# requires: has_module triton
# requires: has_module torch
# bug: the product does not wait for the stream that scales its operand
# An autotuned tile product, whose upper and lower halves are computed on two streams into one matrix.
import torch
import triton
import triton.language as tl
from program import bug, finish


@triton.autotune([triton.Config({"TILE": tile}) for tile in (32, 64)], key=[])
@triton.jit
def multiply(c, a, b, SIZE: tl.constexpr, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, SIZE, TILE):
        inner = start + tl.arange(0, TILE)
        left = tl.load(a + rows[:, None] * SIZE + inner[None, :])
        total += tl.dot(left, tl.load(b + inner[:, None] * SIZE + columns[None, :]))
    tl.store(c + rows[:, None] * SIZE + columns[None, :], total)


def multiply_half(rows):
    multiply[lambda meta: (128 // meta["TILE"], 256 // meta["TILE"])](c[rows], a[rows], b, SIZE=256)


torch.manual_seed(0)
a, b = torch.randn(2, 256, 256, device="cuda").half()
c, side, main = torch.zeros(256, 256, device="cuda"), torch.cuda.Stream(), torch.cuda.current_stream()
multiply_half(slice(0, 128))  # tuning synchronises
b *= 2
if not bug:
    side.wait_stream(main)
with torch.cuda.stream(side):
    multiply_half(slice(128, 256))
multiply_half(slice(0, 128))
main.wait_stream(side)
finish(c, a.cpu().float() @ b.cpu().float())
