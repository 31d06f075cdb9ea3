"""The Mountain Car benchmark in JAX: gymnax's car, under jit and vmap."""

from collections.abc import Callable
from typing import Any

import gymnax
import jax
import jax.numpy as jnp
import numpy as np


def prepare(runs: int, steps: int, alpha: float) -> Callable[[], np.ndarray]:
    """Compile. The function returned does the runs, and gives the episodes that each finished."""
    env, params = gymnax.make("MountainCar-v0")
    params = params.replace(max_steps_in_episode=10**9)
    low, scale = jnp.array([-1.2, -0.07]), 64 / jnp.array([1.7, 0.14])
    k = jnp.arange(8)

    def encode(s: Any) -> Any:
        i, j = jnp.clip((s - low) * scale, 0, 64).astype(jnp.int32)
        return (k * 9 + (i + k) // 8) * 9 + (j + 3 * k % 8) // 8

    def step(carry: Any, key: Any) -> Any:
        w, state, tiles, a, episodes = carry
        s, state, r, *ends, _ = env.step(key, state, a, params)  # resets itself at the end
        next_tiles = encode(s)
        q = w[next_tiles].sum(axis=0)
        a_next = q.argmax()  # first of any ties, which spares JAX a random draw
        delta = r + jnp.where(ends[0], 0, q[a_next]) - w[tiles, a].sum()
        w = w.at[tiles, a].add(alpha * delta)
        return (w, state, next_tiles, a_next, episodes + ends[0]), None

    def one_run(key: Any) -> Any:
        s, state = env.reset(key, params)
        start = (jnp.zeros((8 * 81, 3)), state, encode(s), jnp.int32(0), jnp.int32(0))
        return jax.lax.scan(step, start, jax.random.split(key, steps))[0][-1]

    keys = jax.random.split(jax.random.key(0), runs)
    compiled = jax.jit(jax.vmap(one_run)).lower(keys).compile()
    return lambda: np.asarray(compiled(keys))
