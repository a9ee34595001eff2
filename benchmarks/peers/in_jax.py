"""The two main workloads in JAX: float32, `scan`, the batch on the last axis, no absent connections.

Parameters have a batch axis too, as they must in a search. `form` chooses between ways of writing the same
sums, and the benchmark keeps the fastest.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

FORMS = ("broadcast", "unrolled")
ANGLES = np.pi / 36 * np.arange(-3, 4)[:, None]
UX, UY = np.sin(ANGLES).astype("f4"), np.cos(ANGLES).astype("f4")


def weighted(weights, source, form):
    if form == "broadcast":
        return (weights * source[:, None]).sum(0)
    return sum(weights[i] * source[i] for i in range(len(source)))


@partial(jax.jit, static_argnames="form")
def falling(taus, biases, gains, to_inner, to_motor, shape, offset, width, form):
    rate, half = 0.1 / taus, width / 2
    layers = (slice(0, 7), slice(7, 12), slice(12, 14))

    def step(state, height):
        agent, ys, outs = state
        x = offset - agent
        along, across = x * UX + height * UY, x * UY - height * UX
        chord = jnp.sqrt(half * half - across * across)
        a, b = 1 / (UY + UX), 1 / (UY - UX)
        near = jnp.where(shape == 0, along - chord, jnp.maximum((height + x - half) * a, (height - x - half) * b))
        far = jnp.where(shape == 0, along + chord, jnp.minimum((height + x + half) * a, (height - x + half) * b))
        near = jnp.maximum(near, 15.0)
        seen = jnp.where(near <= far, jnp.maximum(235 - near, 0) * (10 / 220), 0.0)
        inner = weighted(to_inner[:7], outs[0], form) + weighted(to_inner[7:], outs[1], form)
        inputs = seen, inner, weighted(to_motor, outs[1], form)
        ys = [y + rate[s] * (i - y) for y, i, s in zip(ys, inputs, layers, strict=True)]
        outs = [jax.nn.sigmoid(gains[s] * (y + biases[s])) for y, s in zip(ys, layers, strict=True)]
        return (jnp.clip(agent + 0.5 * (outs[2][0] - outs[2][1]), -200, 200), ys, outs), None

    ys, outs = ([jnp.zeros_like(taus[s]) for s in layers], [jax.nn.sigmoid(gains[s] * biases[s]) for s in layers])
    (agent, _, _), _ = jax.lax.scan(step, (jnp.zeros_like(offset), ys, outs), 275 - 0.3 * jnp.arange(867.0))
    return jnp.abs(offset - agent)


def apart(gap):
    return jnp.minimum(jnp.abs(gap), jnp.abs(600 - jnp.abs(gap)))


@partial(jax.jit, static_argnames=("steps", "form"))
def crossing(taus, biases, weights, inputs, up, down, steps, form):
    """Neurons are indexed (neuron, body, trial). The delay is 250 steps, so each block of 250 steps takes
    the touches of the block before as its input, and no queue has to be updated in place."""
    rate, still, stride = 0.1 / taus, jnp.array([[150.0], [450.0]]), jnp.array([[0.1], [-0.1]])

    def step(state, felt):
        position, y, out, total = state
        gap = position - position[::-1]
        touch = (apart(gap) < 4) | (apart(gap - 48) < 4) | (apart(position - still) < 4)
        y = y + rate * (weighted(weights, out, form) + inputs * felt - y)
        out = jax.nn.sigmoid(y + biases)
        position = position + stride * (out[0] - out[1])
        position = position - 600 * jnp.floor(position * (1 / 600))
        return (position, y, out, total + apart(position[0] - position[1])), touch

    y = jnp.zeros((3, 2, len(up)))
    start = (jnp.stack([up, down]), y, jax.nn.sigmoid(y + biases), jnp.zeros_like(up))
    state, _ = jax.lax.fori_loop(
        0, steps // 250, lambda _, carry: jax.lax.scan(step, *carry), (start, jnp.zeros((250, 2, len(up)), bool))
    )
    return 1 - state[3] / steps / 300
