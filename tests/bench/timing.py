# How the Python workloads are timed. A fixed time, not a fixed count, keeps a slow tool from making the run long.
#
# A machine's speed drifts by more than the tools differ, so their processes run together and take turns at short
# slices. They share the lock of the file that TURNS names while they start and end, and each has it alone for a slice.
# A slice's beginning is not timed: after a pause the caches are cold, and the page guard has saved up its allowances.
import fcntl
import os
import statistics
import tempfile
import time
from collections.abc import Callable

turns = open(os.environ["TURNS"]) if "TURNS" in os.environ else tempfile.TemporaryFile()
fcntl.flock(turns, fcntl.LOCK_SH)

import torch  # noqa: E402

TIMED_SECONDS = float(os.environ.get("TIMED_SECONDS", 0.9))
WARM_UP_STEPS, WARM_UP_SECONDS = 3, min(2, 2 * TIMED_SECONDS)
LEAD_IN_SECONDS, SLICE_SECONDS = 0.2, 0.3

Step = Callable[[], object]


def repeat(step: Step, seconds: float, least_steps: int = 1) -> tuple[float, int]:
    began, steps = time.perf_counter(), 0
    while steps < least_steps or time.perf_counter() - began < seconds:
        step()
        steps += 1
    torch.cuda.synchronize()
    return time.perf_counter() - began, steps


def time_slice(step: Step) -> tuple[float, int]:
    fcntl.flock(turns, fcntl.LOCK_UN)
    time.sleep(0.005)  # for one that waits to take it
    fcntl.flock(turns, fcntl.LOCK_EX)
    lead_in = repeat(step, LEAD_IN_SECONDS)
    return lead_in if lead_in[0] > TIMED_SECONDS else repeat(step, SLICE_SECONDS)


def print_times(workloads: dict[str, Step]) -> None:
    for step in workloads.values():
        repeat(step, WARM_UP_SECONDS, WARM_UP_STEPS)
    for name, step in workloads.items():
        slices: list[tuple[float, int]] = []
        while sum(seconds for seconds, _ in slices) < TIMED_SECONDS:
            slices.append(time_slice(step))
        if slices:
            print(f"{name} {statistics.median(seconds / steps for seconds, steps in slices) * 1e6:.0f}")
    fcntl.flock(turns, fcntl.LOCK_SH)
