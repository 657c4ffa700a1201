"""The examples of the manual's page on other tools, and what they should find."""

import functools
import re
from pathlib import Path

import arviz
import numpy as np
from scipy import stats

MANUAL = (Path(__file__).parents[2] / "docs" / "drivers.md").read_text()
SIGMA = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
Y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
POSITIONS = np.random.default_rng(1).normal(size=(3, 10))


def example(heading):
    return re.search(
        rf"^#+ {heading}$.*?```python\n(.*?)```", MANUAL, re.DOTALL | re.MULTILINE
    )[1]


@functools.cache
def shared_names():
    names = {}
    exec(example("Driving a model from other tools"), names)
    return names


def schools():
    return shared_names()["model"]


def other_schools(y=-Y):
    return shared_names()["Schools"].bind(school=list("ABCDEFGH"), sigma=SIGMA, y=y)


def run_example(heading, **given):
    names = shared_names() | given
    exec(example(heading), names)
    return names


def logp(position, y=Y):
    mu, tau, z = position[0], np.exp(position[1]), position[2:]
    prior = (
        stats.norm.logpdf(mu, 0, 5)
        + stats.halfcauchy.logpdf(tau, scale=5)
        + stats.norm.logpdf(z).sum()
    )
    return prior + stats.norm.logpdf(y, mu + tau * z, SIGMA).sum() + position[1]


def gradient(position, y=Y):
    mu, tau, z = position[0], np.exp(position[1]), position[2:]
    pull = (y - mu - tau * z) / SIGMA**2
    return np.array(
        [
            pull.sum() - mu / 25,
            tau * pull @ z + 1 - 2 * tau**2 / (25 + tau**2),
            *(tau * pull - z),
        ]
    )


def assert_mean(draws, expected, error_at_most):
    """`draws` has a row for each chain."""
    draws = np.atleast_2d(draws)
    error = float(arviz.mcse(draws, method="mean"))
    assert error < error_at_most
    assert abs(draws.mean() - expected) < 4 * error


def assert_posterior(mu, tau):
    assert_mean(mu, 4.3968, error_at_most=0.1)
    assert_mean(tau, 3.5977, error_at_most=0.1)


def assert_positions(positions):
    positions = np.asarray(positions)
    assert_posterior(positions[..., 0], np.exp(positions[..., 1]))
