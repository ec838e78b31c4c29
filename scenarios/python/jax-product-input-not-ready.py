# expect: error stream-race
# findings: any
# marks: unchecked
# requires: has_module jax && has_module cupy
# launcher: env XLA_PYTHON_CLIENT_PREALLOCATE=false XLA_FLAGS=--xla_gpu_enable_triton_gemm=false
# report: of cublas
# JAX, which asks cuBLAS's own handle for its functions, multiplies a matrix that CuPy is clearing behind its back.
import sys

import cupy
import jax
import jax.numpy as jnp

N = 512
bug = sys.argv[1] == "bug"

square = jax.jit(lambda matrix: matrix @ matrix)
matrix = jnp.ones((N, N), jnp.bfloat16)
square(matrix).block_until_ready()
side = cupy.cuda.Stream(non_blocking=True)

cupy.cuda.runtime.memsetAsync(matrix.unsafe_buffer_pointer(), 0, matrix.nbytes, side.ptr)
if not bug:
    side.synchronize()
out = square(matrix).block_until_ready()

side.synchronize()
print("result:", "ok" if not out.any() else "wrong")
