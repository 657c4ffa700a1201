"""Convergence figures and comparison with a reference, by ArviZ."""

import math
from typing import TypedDict

import numpy as np
from arviz_stats.base import array_stats


class Scalar(TypedDict):
    mean: float
    sd: float
    mcse_mean: float
    ess_bulk: float
    rhat: float | None


type Summary = dict[str, Scalar]


def scalars(draws: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Split arrays into their elements, row by row, named `beta[1]`, ..."""
    split = {}
    for name, x in draws.items():
        if x.ndim == 2:
            split[name] = x
        else:
            flat = np.moveaxis(x.reshape(*x.shape[:2], -1), 2, 0)
            split |= {f"{name}[{i}]": element for i, element in enumerate(flat, start=1)}
    return split


def summarise(draws: dict[str, np.ndarray]) -> Summary:
    """Summarise scalars, each given as a (chain, draw) array."""
    return {
        name: Scalar(
            mean=float(x.mean()),
            sd=float(x.std(ddof=1)),
            mcse_mean=float(array_stats.mcse(x, method="mean")),
            ess_bulk=float(array_stats.ess(x, method="bulk")),
            rhat=float(array_stats.rhat(x)) if len(x) > 1 else None,
        )
        for name, x in draws.items()
    }


def least_ess_and_largest_rhat(draws: dict[str, np.ndarray]) -> tuple[float, float]:
    """Either is NaN if any scalar's is, as for one that never moves."""
    ess = [array_stats.ess(x, method="bulk") for x in draws.values()]
    rhat = [array_stats.rhat(x) if len(x) > 1 else math.nan for x in draws.values()]
    return float(np.min(ess)), float(np.max(rhat))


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
