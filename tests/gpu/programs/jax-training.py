# requires: has_module jax
# launcher: env XLA_PYTHON_CLIENT_PREALLOCATE=false
# XLA uploads batches on one stream and trains on another, reusing the donated parameters' memory.
import jax
import jax.numpy as jnp
import numpy
from program import finish


def loss(weights, batch):
    return jnp.mean((jnp.tanh(batch @ weights[0]) @ weights[1] - 1) ** 2)


def descend(weights, batch):
    return [weight - 0.1 * slope for weight, slope in zip(weights, jax.grad(loss)(weights, batch))]


def train(device):
    random, step = numpy.random.default_rng(0), jax.jit(descend, donate_argnums=0)
    weights = [jax.device_put(random.normal(0, 0.1, (64, 64)).astype("f"), device) for _ in range(2)]
    for _ in range(8):
        weights = step(weights, jax.device_put(random.normal(size=(32, 64)).astype("f"), device))
    return weights[0]


finish(train(jax.devices("gpu")[0]), train(jax.devices("cpu")[0]), 1e-2)
