"""Radon by BlackJAX's ChEES, and one measure for its draws and ppl's."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
import optax
from blackjax.adaptation.base import get_filter_adapt_info_fn

from common import timed

SIZES = (1, 1, 386, 2, 1)
"""Of `mu_alpha`, `sigma_alpha`, `z`, `beta` and `sigma_y`."""
SCALES = np.array([1, sum(SIZES) - 1])
"""The places of the two that are sampled by their logarithms."""


@dataclass(frozen=True)
class Shape:
    chains: int
    tune: int
    draws: int


@dataclass(frozen=True)
class Fit:
    compile_s: float
    seconds: float
    steps: int
    draws: np.ndarray
    """Over chain, draw and parameter."""

    def least_ess(self) -> float:
        ess = jax.jit(blackjax.diagnostics.effective_sample_size)
        return min(float(ess(self.draws[..., at])) for at in range(sum(SIZES)))

    def greatest_gap(self, other: "Fit") -> float:
        gaps = self.draws.mean(axis=(0, 1)) - other.draws.mean(axis=(0, 1))
        return float(np.max(np.abs(gaps) / self.draws.std(axis=(0, 1))))


def read_draws(path: Path, shape: Shape) -> np.ndarray:
    """What `ppl-bench card --save-draws` wrote."""
    ends = shape.chains * shape.draws * np.cumsum(SIZES[:-1])
    parts = np.split(np.fromfile(path, "<f8"), ends)
    return np.concatenate([x.reshape(shape.chains, shape.draws, -1) for x in parts], -1)


def radon_data() -> tuple[np.ndarray, ...]:
    folder = Path(os.environ["POSTERIORDB"]) / "posterior_database/data/data"
    with ZipFile(folder / "radon_all.json.zip") as archive:
        data = json.loads(archive.read("radon_all.json"))
    reals = (
        np.array(data[name], float) for name in ("log_uppm", "floor_measure", "log_radon")
    )
    return np.array(data["county_idx"], np.int32) - 1, *reals


def blackjax_fit(shape: Shape) -> Fit:
    """With a diagonal metric, and the optimiser's settings from the paper on ChEES."""
    county, uranium, floor, y = map(jnp.asarray, radon_data())
    # On a card, this product is six times as fast as indexing by `county`.
    in_county = jax.nn.one_hot(county, SIZES[2], dtype=float)

    def logp(q: jax.Array) -> jax.Array:
        mu, z, beta, (tau, sigma) = q[0], q[2:-3], q[-3:-1], jnp.exp(q[SCALES])
        mean = in_county @ (mu + tau * z) + beta[0] * uranium + beta[1] * floor
        priors = (mu**2 + beta @ beta) / 100 + tau**2 + sigma**2 + z @ z
        squares = priors + jnp.sum((y - mean) ** 2) / sigma**2
        return jnp.sum(q[SCALES]) - len(y) * q[-1] - squares / 2

    def fit(key: jax.Array) -> tuple[jax.Array, jax.Array]:
        start_key, tune_key, draw_key = jax.random.split(key, 3)
        starts = jax.random.uniform(start_key, (shape.chains, sum(SIZES)), minval=-1)
        warm_up = blackjax.chees_adaptation(
            logp,
            shape.chains,
            mass_matrix_estimation="diagonal",
            adaptation_info_fn=get_filter_adapt_info_fn(
                info_keys={"num_integration_steps"}
            ),
        )
        optimiser = optax.adam(0.025, b1=0.0, b2=0.95)
        (states, tuned), tuning = warm_up.run(
            tune_key, starts, 0.01, optimiser, shape.tune, max_sampling_steps=shape.draws
        )
        kernel = jax.vmap(blackjax.dhmc(logp, **tuned).step)

        def draw(states: Any, key: jax.Array) -> tuple[Any, Any]:
            states, info = kernel(jax.random.split(key, shape.chains), states)
            return states, (states.position, info.num_integration_steps)

        keys = jax.random.split(draw_key, shape.draws)
        _, (draws, steps) = jax.lax.scan(draw, states, keys)
        all_steps = jnp.sum(tuning.info.num_integration_steps) + jnp.sum(steps)
        draws = draws.at[..., SCALES].set(jnp.exp(draws[..., SCALES]))
        return jnp.swapaxes(draws, 0, 1), all_steps // shape.chains

    key = jax.random.key(1)
    with timed() as compiling:
        compiled = jax.jit(fit).lower(key).compile()
    with timed() as timing:
        draws, steps = jax.device_get(compiled(key))
    return Fit(compiling.wall, timing.wall, int(steps), draws)
