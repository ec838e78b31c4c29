# Prints a transformer's training step and a block's life in nanoseconds, and how many blocks a step takes.
# A step varies by more than following its blocks costs, so that is timed apart, below as many frames as a layer has.
# A tensor with no elements takes no block and does all else, so its time is taken off.
import timeit

import torch
from transformer import step

FRAMES, TENSORS, TURNS = 20, 1000, 200


def blocks_taken():
    return torch.cuda.memory_stats()["allocation.all.allocated"]


def time_tensor(like, frames=FRAMES):
    if frames:
        return time_tensor(like, frames - 1)
    return timeit.timeit(lambda: torch.empty_like(like), number=TENSORS) / TENSORS


step_seconds = min(timeit.repeat(step, number=10, repeat=8)) / 10
before = blocks_taken()
step()
blocks = blocks_taken() - before
full, empty = torch.empty(256, device="cuda"), torch.empty(0, device="cuda")
with_block, without = map(min, zip(*((time_tensor(full), time_tensor(empty)) for _ in range(TURNS))))
print(f"{step_seconds * 1e9:.0f} {(with_block - without) * 1e9:.0f} {blocks}")
