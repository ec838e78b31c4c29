"""What the Python programs share: the form to run, and the result line."""
import sys

import numpy

if sys.argv[1:] not in (["bug"], ["fixed"]):
    sys.exit(f"usage: {sys.argv[0]} bug|fixed")
bug = sys.argv[1] == "bug"


def on_host(values):
    if hasattr(values, "detach"):
        values = values.detach().double().cpu().numpy()
    elif hasattr(values, "get"):
        values = values.get()
    return numpy.asarray(values, dtype=numpy.float64)


def finish(actual, expected, tolerance=1e-3):
    """Prints a digest that is short enough to survive a changed order of summation."""
    actual, expected = on_host(actual), on_host(expected)
    ok = numpy.abs(actual - expected).max() <= tolerance * numpy.abs(expected).max()
    print(f"result: {'ok' if ok else 'wrong'} {numpy.abs(actual).sum():.3g}")
