# requires: has_module jax
# One transformer block, trained with Adam in one compiled step.
import os

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
# Tuning would launch thousands of candidates, and command buffers would put the kernels in graphs.
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0 --xla_gpu_enable_command_buffer="

import jax
import jax.numpy as jnp
import numpy
from workload import BATCH, HIDDEN, SEQUENCE, VOCABULARY, finish

HEADS = 4
SHAPES = {"embedding": (VOCABULARY, HIDDEN), "attention": (HIDDEN, 3 * HIDDEN), "up": (HIDDEN, 3 * HIDDEN + 8),
          "down": (3 * HIDDEN + 8, HIDDEN), "gain": (HIDDEN,)}


def normalise(values, gain):
    centred = values - values.mean(-1, keepdims=True)
    return (1 + gain) * centred * jax.lax.rsqrt(centred.var(-1, keepdims=True) + 1e-5)


def loss_of(weights, text):
    values = weights["embedding"][text[:, :-1]]
    parts = (normalise(values, weights["gain"]) @ weights["attention"]).reshape(BATCH, SEQUENCE, 3, HEADS, -1)
    scores = jnp.einsum("bqhd,bkhd->bhqk", parts[:, :, 0], parts[:, :, 1]) / 8
    attention = jax.nn.softmax(jnp.where(jnp.tri(SEQUENCE, dtype=bool), scores, -1e9))
    values += jnp.einsum("bhqk,bkhd->bqhd", attention, parts[:, :, 2]).reshape(values.shape)
    values += jax.nn.gelu(normalise(values, weights["gain"]) @ weights["up"]) @ weights["down"]
    likelihoods = jax.nn.log_softmax(values @ weights["embedding"].T)
    return -jnp.take_along_axis(likelihoods, text[:, 1:, None], axis=-1).mean()


@jax.jit
def step(weights, means, squares, text):
    loss, gradients = jax.value_and_grad(loss_of)(weights, text)
    means = jax.tree.map(lambda mean, gradient: 0.9 * mean + 0.1 * gradient, means, gradients)
    squares = jax.tree.map(lambda square, gradient: 0.99 * square + 0.01 * gradient**2, squares, gradients)
    weights = jax.tree.map(lambda weight, mean, square: weight - 1e-3 * mean / (jnp.sqrt(square) + 1e-8),
                           weights, means, squares)
    return loss, weights, means, squares


generator = numpy.random.default_rng(0)
weights = {name: 0.02 * generator.standard_normal(shape, dtype=numpy.float32) for name, shape in SHAPES.items()}
means = squares = jax.tree.map(numpy.zeros_like, weights)
weights, means, squares, text = jax.device_put(
    (weights, means, squares, generator.integers(VOCABULARY, size=(BATCH, SEQUENCE + 1), dtype=numpy.int32)))
for _ in range(2):
    loss, weights, means, squares = step(weights, means, squares, text)
finish(loss)
