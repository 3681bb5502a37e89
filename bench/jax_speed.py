"""Times a jitted rfftn of 512^3 floats beside JAX's own, and fails unless it is faster."""

import statistics
import sys
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp

import weftfft.jax


def milliseconds(transform: Callable[[jax.Array], jax.Array], x: jax.Array) -> float:
    start = time.perf_counter()
    for _ in range(20):
        result = transform(x)
    result.block_until_ready()
    return (time.perf_counter() - start) / 20 * 1e3


volume = jax.random.normal(jax.random.key(0), (512, 512, 512), jnp.float32)
ours, theirs = jax.jit(weftfft.jax.rfftn), jax.jit(jnp.fft.rfftn)
difference = float(jnp.linalg.norm(ours(volume) - theirs(volume)) / jnp.linalg.norm(theirs(volume)))
rounds = [(milliseconds(ours, volume), milliseconds(theirs, volume)) for _ in range(7)]
our_time, their_time = map(statistics.median, zip(*rounds, strict=True))
print(f"{jax.devices()[0].device_kind}: weftfft {our_time:.2f} ms, jax.numpy {their_time:.2f} ms.")
print(f"The results differ by {difference:.1e}.")
sys.exit(our_time >= their_time or not difference < 1e-5)
