# requires: has_module jax
# launcher: env XLA_PYTHON_CLIENT_PREALLOCATE=false XLA_FLAGS=--xla_gpu_graph_min_graph_size=1
# cuDNN's fused attention and a convolution, with their gradients. XLA keeps cuDNN's plans as text, and builds graphs.
import jax
import jax.numpy as jnp
from program import finish


def loss(x, implementation):
    attended = jax.nn.dot_product_attention(x, x, x, is_causal=True, implementation=implementation)
    return jax.lax.conv(attended, jnp.ones((8, 128, 3, 3), x.dtype) / 1024, (1, 1), "SAME").astype(jnp.float32).sum()


gradient = jax.jit(jax.grad(loss), static_argnums=1)
x = jax.random.normal(jax.random.key(0), (2, 128, 4, 64), jnp.bfloat16) / 4
for _ in range(3):
    fused = gradient(x, "cudnn")
finish(fused.astype(jnp.float32), gradient(x, "xla").astype(jnp.float32), 5e-2)
