"""Pieces that several models share."""

import numpy as np
import numpyro.distributions as dist
from jax import Array
from numpyro import factor, sample
from numpyro.distributions import constraints


def flat(name: str, support: constraints.Constraint, *shape: int) -> Array:
    return sample(name, dist.ImproperUniform(support, (), shape))


def positive(name: str, prior: dist.Distribution, *shape: int) -> Array:
    """A prior cut off at zero, and not renormalised."""
    value = flat(name, constraints.positive, *shape)
    factor(f"{name}_prior", prior.log_prob(value).sum())
    return value


def linear(design: np.ndarray, weights: Array) -> Array:
    return weights @ np.ascontiguousarray(design.T, dtype=float)
