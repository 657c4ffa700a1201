"""Pieces that several models share."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable


def linear(design: np.ndarray, weights: TensorVariable) -> TensorVariable:
    # BLAS is faster on a tall, thin matrix when each column is contiguous.
    return weights @ np.ascontiguousarray(design.T, dtype=float)


def term(distribution: TensorVariable, value: TensorVariable) -> TensorVariable:
    return pm.logp(distribution, value).sum()


def bernoulli(name: str, logits: TensorVariable, observed: np.ndarray) -> None:
    """Faster than `pm.Bernoulli`, which evaluates the terms of both outcomes."""
    pm.Potential(name, -pt.softplus((1.0 - 2 * observed) * logits).sum())
