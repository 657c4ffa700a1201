"""Convergence figures and comparison with a reference, by ArviZ."""

import math
from typing import TypedDict

import arviz as az
import numpy as np


class Scalar(TypedDict):
    mean: float
    sd: float
    mcse_mean: float
    ess_bulk: float
    rhat: float | None


type Summary = dict[str, Scalar]


def scalars(draws: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Split vectors into their elements, named as in posteriordb: `beta[1]`, ..."""
    split = {}
    for name, x in draws.items():
        if x.ndim == 2:
            split[name] = x
        else:
            split |= {f"{name}[{i + 1}]": x[:, :, i] for i in range(x.shape[2])}
    return split


def summarise(draws: dict[str, np.ndarray]) -> Summary:
    """Summarise scalars, each given as a (chain, draw) array."""
    return {
        name: Scalar(
            mean=float(x.mean()),
            sd=float(x.std(ddof=1)),
            mcse_mean=float(az.mcse(x, method="mean")),
            ess_bulk=float(az.ess(x, method="bulk")),
            rhat=float(az.rhat(x)) if len(x) > 1 else None,
        )
        for name, x in draws.items()
    }


def max_rhat(summary: Summary) -> float | None:
    rhats = [s["rhat"] for s in summary.values() if s["rhat"] is not None]
    return float(np.max(rhats)) if rhats else None


def max_abs_z(summary: Summary, reference: Summary) -> float:
    """The largest gap between means, in units of its Monte Carlo standard error."""
    pairs = [(ours, reference[name]) for name, ours in summary.items()]
    gaps = [
        abs(a["mean"] - b["mean"]) / math.hypot(a["mcse_mean"], b["mcse_mean"])
        for a, b in pairs
    ]
    return float(np.max(gaps))


def max_sd_error(summary: Summary, reference: Summary) -> float:
    """The largest gap between standard deviations, as a share of the reference's."""
    gaps = [abs(ours["sd"] / reference[name]["sd"] - 1) for name, ours in summary.items()]
    return float(np.max(gaps))
