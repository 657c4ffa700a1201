"""JAX's times for forward draws and gradients, named as `ppl-bench card` names them."""

from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from common import timed
from forward import ROWS, STEPS
from forward_numpyro import on_device

REPEATS = 7
GRADIENTS_PER_CALL = 20
MANY_ROWS = 1_000_000

type Times = Iterator[tuple[str, float]]


def seconds(work: Callable[[], Any]) -> float:
    """The median wall time, after a call that pays for compilation."""
    work()
    times = []
    for _ in range(REPEATS):
        with timed() as timing:
            work()
        times.append(timing.wall)
    return median(times)


def predictive(name: str, workload: str, rows: int, draws: int) -> Times:
    z, t = np.random.default_rng(0).standard_normal((2, rows))
    draw = on_device(workload, {"T": STEPS, "z": z, "t": t}, draws, seed=1)
    name = f"{name}, {draws} draws"
    yield f"{name}, on the device", seconds(lambda: jax.block_until_ready(draw()))
    yield f"{name}, to the host", seconds(lambda: jax.device_get(draw()))


def forward() -> Times:
    for draws in (1000, 100_000):
        for workload in ("local_trend", "iv"):
            yield from predictive(workload, workload, ROWS, draws)
    yield from predictive(f"iv of {MANY_ROWS} rows", "iv", MANY_ROWS, 100)


def gradient(
    logp: Callable[..., jax.Array], dim: int, points: int, *data: jax.Array
) -> float:
    """Steps inside `lax.scan`, as a JAX sampler takes them, with no return to Python."""

    def walk(start: jax.Array, *data: jax.Array) -> Any:
        def step(q: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
            value, slope = jax.vmap(jax.value_and_grad(lambda q: logp(q, *data)))(q)
            return q + 1e-9 * slope, value

        return jax.lax.scan(step, start, length=GRADIENTS_PER_CALL)

    start = 0.3 * jax.random.normal(jax.random.key(3), (points, dim))
    compiled = jax.jit(walk)
    time = seconds(lambda: jax.block_until_ready(compiled(start, *data)))
    return time / GRADIENTS_PER_CALL


def bernoulli_logit(y: jax.Array, eta: jax.Array) -> jax.Array:
    return jnp.sum(y * eta - jax.nn.softplus(eta))


def logistic(q: jax.Array, x: jax.Array, y: jax.Array) -> jax.Array:
    return bernoulli_logit(y, q[0] + x @ q[1:]) - jnp.sum((q / 2.5) ** 2) / 2


def grouped(q: jax.Array, group: jax.Array, x: jax.Array, y: jax.Array) -> jax.Array:
    tau, z, beta = jnp.exp(q[0]), q[1:-1], q[-1]
    prior = q[0] - (tau**2 + jnp.sum(z**2) + (beta / 2.5) ** 2) / 2
    return prior + bernoulli_logit(y, tau * z[group] + beta * x)


def gradients() -> Times:
    def normals(*shape: int) -> jax.Array:
        return jax.random.normal(jax.random.key(1), shape)

    def outcomes(rows: int) -> jax.Array:
        return jax.random.bernoulli(jax.random.key(2), shape=(rows,)).astype(float)

    for points in (1, 4):
        time = gradient(logistic, 26, points, normals(MANY_ROWS, 25), outcomes(MANY_ROWS))
        yield f"logistic, {MANY_ROWS} x 25, {points} at once", time
    time = gradient(logistic, 1001, 1, normals(10_000, 1000), outcomes(10_000))
    yield "logistic, 10000 x 1000", time
    for rows, groups in ((100_000, 1000), (MANY_ROWS, 1000), (MANY_ROWS, 100_000)):
        group = jax.random.randint(jax.random.key(4), (rows,), 0, groups, jnp.int32)
        time = gradient(grouped, groups + 2, 1, group, normals(rows), outcomes(rows))
        yield f"grouped, {rows} rows in {groups}", time


PARTS = {"forward": forward, "gradients": gradients}
