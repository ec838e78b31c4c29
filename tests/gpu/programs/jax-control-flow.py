# requires: has_module jax
# launcher: env XLA_PYTHON_CLIENT_PREALLOCATE=false
# A scan and a while loop, whose conditions XLA reads back, around transforms and a call into the host.
import jax
import jax.numpy as jnp
import numpy
from program import finish


@jax.jit
def diffuse(field):
    field, _ = jax.lax.scan(lambda u, _: ((jnp.roll(u, 1) + u + jnp.roll(u, -1)) / 3, None), field, length=10)
    field = jax.lax.while_loop(lambda u: u.max() > 0.1, lambda u: u / 2, field)
    field = jax.pure_callback(numpy.sqrt, jax.ShapeDtypeStruct(field.shape, field.dtype), field)
    return jnp.abs(jnp.fft.rfft(field))


field = numpy.random.default_rng(0).random(1024, dtype="f")
finish(*[diffuse(jax.device_put(field, jax.devices(kind)[0])) for kind in ("gpu", "cpu")])
