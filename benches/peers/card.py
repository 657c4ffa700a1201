"""Check the CUDA backend on a card, then time it beside JAX; print a Markdown table."""

import argparse
import json
import os
import subprocess
from collections.abc import Callable
from statistics import median
from typing import Any

from common import timed
from forward import ROWS, STEPS, WORKLOADS
from tables import figure, table

REPEATS = 7
PREDICTORS = 25
GRADIENTS_PER_CALL = 20

type Seconds = dict[str, float]
"""The time of each piece of work, under the name that `ppl-bench card` gives it."""


def seconds(work: Callable[[], Any]) -> float:
    """The median wall time, after a call that pays for compilation."""
    work()
    times = []
    for _ in range(REPEATS):
        with timed() as timing:
            work()
        times.append(timing.wall)
    return median(times)


def jax_forward(workload: str, draws: int) -> Seconds:
    import jax
    import numpy as np

    from forward_numpyro import on_device

    z, t = np.random.default_rng(0).standard_normal((2, ROWS))
    draw = on_device(workload, {"T": STEPS, "z": z, "t": t}, draws, seed=1)
    name = f"{workload}, {draws} draws"
    return {
        f"{name}, on the device": seconds(lambda: jax.block_until_ready(draw())),
        f"{name}, to the host": seconds(lambda: jax.device_get(draw())),
    }


def jax_gradient(rows: int, points: int) -> Seconds:
    """Steps inside `lax.scan`, as a JAX sampler takes them, with no return to Python."""
    import jax
    import jax.numpy as jnp

    x = jax.random.normal(jax.random.key(1), (rows, PREDICTORS))
    y = jax.random.bernoulli(jax.random.key(2), shape=(rows,)).astype(x.dtype)

    def logp(q: jax.Array, x: jax.Array, y: jax.Array) -> jax.Array:
        eta = q[0] + x @ q[1:]
        return jnp.sum(y * eta - jax.nn.softplus(eta)) - jnp.sum((q / 2.5) ** 2) / 2

    def walk(start: jax.Array, x: jax.Array, y: jax.Array) -> Any:
        def step(q: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
            value, slope = jax.vmap(jax.value_and_grad(logp), (0, None, None))(q, x, y)
            return q + 1e-9 * slope, value

        return jax.lax.scan(step, start, length=GRADIENTS_PER_CALL)

    start = 0.3 * jax.random.normal(jax.random.key(3), (points, 1 + PREDICTORS))
    compiled = jax.jit(walk)
    time = seconds(lambda: jax.block_until_ready(compiled(start, x, y)))
    return {f"logistic gradient, {points} at once": time / GRADIENTS_PER_CALL}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, nargs="+", default=[4000, 100_000])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--program", required=True, help="`ppl-bench`, with CUDA")
    args = parser.parse_args()

    command = [args.program, "card", "--rows", str(args.rows), *map(str, args.draws)]
    ours: Seconds = json.loads(subprocess.check_output(command))

    # With a platform named, JAX fails where it would fall back to the CPU.
    os.environ.setdefault("JAX_PLATFORMS", "cuda")
    os.environ["JAX_ENABLE_X64"] = "1"
    import jax

    theirs: Seconds = {}
    for workload in WORKLOADS:
        for draws in args.draws:
            theirs |= jax_forward(workload, draws)
    for points in (1, 4):
        theirs |= jax_gradient(args.rows, points)

    print(f"{jax.devices()[0].device_kind}; jax {jax.__version__}.\n")
    rows = (
        [work, *map(figure, (1e3 * ours[work], 1e3 * time, time / ours[work]))]
        for work, time in theirs.items()
    )
    print(table("work | ppl, ms | JAX, ms | ppl's lead", rows))


if __name__ == "__main__":
    main()
