# python_stacks.py STACK_TIMER DRIVER: what 30 more Python frames add to a stack. `make bench-python` runs it, with no GPU.
import ctypes
import sys

FRAMES, ROUNDS, REPEATS = 30, 20_000, 25

timer = ctypes.CDLL(sys.argv[1])
timer.nanoseconds_per_stack.restype = ctypes.c_double
driver, memory = ctypes.CDLL(sys.argv[2]), ctypes.c_uint64()
driver.cuInit(0)
driver.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(1))
driver.cuMemsetD8Async(memory, 0, ctypes.c_size_t(1), None)  # a run without work counts as failed

# Distinct functions, as in a real stack.
source = "def level0(): return timer.nanoseconds_per_stack(ROUNDS)\n"
source += "".join(f"def level{n + 1}(): return level{n}()\n" for n in range(FRAMES))
exec(source)
times = [(globals()["level0"](), globals()[f"level{FRAMES}"]()) for _ in range(REPEATS)]
shallow, deep = map(min, zip(*times))
print(f"Python {sys.version.split()[0]}: {shallow:.0f} ns a stack, {deep:.0f} ns with {FRAMES} more Python frames")
