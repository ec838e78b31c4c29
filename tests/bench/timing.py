# How the Python workloads are timed. A fixed time, not a fixed count, keeps a slow tool from making the run long.
#
# A machine's speed drifts by more than the tools differ, so their processes run together and take turns at short
# slices. They share the lock of the file that TURNS names while they start and end, and each has it alone for a slice.
import fcntl
import os
import statistics
import tempfile
import time
from collections.abc import Callable

turns = open(os.environ["TURNS"]) if "TURNS" in os.environ else tempfile.TemporaryFile()
fcntl.flock(turns, fcntl.LOCK_SH)

import torch  # noqa: E402

WARM_UP_STEPS, SLICE_SECONDS, TIMED_SECONDS = 3, 0.2, float(os.environ.get("TIMED_SECONDS", 1))

Step = Callable[[], object]


def time_slice(step: Step) -> tuple[float, int]:
    fcntl.flock(turns, fcntl.LOCK_UN)
    time.sleep(0.005)  # for one that waits to take it
    fcntl.flock(turns, fcntl.LOCK_EX)
    began, steps = time.perf_counter(), 0
    while time.perf_counter() - began < SLICE_SECONDS:
        step()
        steps += 1
    torch.cuda.synchronize()
    return time.perf_counter() - began, steps


def print_times(workloads: dict[str, Step]) -> None:
    for step in list(workloads.values()) * WARM_UP_STEPS:
        step()
    torch.cuda.synchronize()
    for name, step in workloads.items():
        slices: list[tuple[float, int]] = []
        while sum(seconds for seconds, _ in slices) < TIMED_SECONDS:
            slices.append(time_slice(step))
        if slices:
            print(f"{name} {statistics.median(seconds / steps for seconds, steps in slices) * 1e6:.0f}")
    fcntl.flock(turns, fcntl.LOCK_SH)
