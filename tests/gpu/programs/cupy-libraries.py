# requires: has_module cupy
# bug: the solver does not wait for the stream that makes its right-hand side
# One stream filters a signal with cuFFT while another builds a matrix with cuBLAS; cuSOLVER then takes both.
import cupy
import numpy
from program import bug, finish

random = numpy.random.default_rng(0)
host_matrix, host_signal = random.random((128, 128)), random.random(128)
matrix, signal = cupy.asarray(host_matrix), cupy.asarray(host_signal)
cupy.cuda.Device().synchronize()
algebra, filtering = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
with algebra:
    system = matrix @ matrix.T + cupy.eye(128)
with filtering:
    smooth = cupy.fft.irfft(cupy.fft.rfft(signal)[:16], 128)
if not bug:
    algebra.wait_event(filtering.record())
with algebra:
    solution = cupy.linalg.solve(system, smooth).get()
host_smooth = numpy.fft.irfft(numpy.fft.rfft(host_signal)[:16], 128)
finish(solution, numpy.linalg.solve(host_matrix @ host_matrix.T + numpy.eye(128), host_smooth))
