# How the Python workloads are timed. A fixed time, not a fixed count, keeps a slow tool from making the run long.
import os
import time
from collections.abc import Callable

import torch

WARM_UP_STEPS, TIMED_SECONDS = 3, float(os.environ.get("TIMED_SECONDS", 1))

Step = Callable[[], object]


def print_time(workload: str, step: Step) -> None:
    for _ in range(WARM_UP_STEPS):
        step()
    torch.cuda.synchronize()
    began, steps = time.perf_counter(), 0
    while time.perf_counter() - began < TIMED_SECONDS:
        step()
        steps += 1
    torch.cuda.synchronize()
    print(f"{workload} {(time.perf_counter() - began) * 1e6 / steps:.0f}")
