# Prints a transformer's training step and a block's life in nanoseconds, and how many blocks a step takes.
# A step varies by more than following its blocks costs, so that is timed apart, below as many frames as a layer has.
import timeit

import torch
from transformer import step

FRAMES, BLOCKS = 20, 2000


def blocks_taken():
    return torch.cuda.memory_stats()["allocation.all.allocated"]


def time_block(frames):
    if frames:
        return time_block(frames - 1)
    like = torch.empty(256, device="cuda")
    return min(timeit.repeat(lambda: torch.empty_like(like), number=BLOCKS, repeat=200)) / BLOCKS


step_seconds = min(timeit.repeat(step, number=10, repeat=8)) / 10
before = blocks_taken()
step()
blocks = blocks_taken() - before
print(f"{step_seconds * 1e9:.0f} {time_block(FRAMES) * 1e9:.0f} {blocks}")
