"""Data-only work, done once so that every peer is given the same arrays.

Each function has a model's name, and returns what to add to that model's data. They
rearrange the data, and never reduce it to sufficient statistics. Indices are 1-based.
"""

import numpy as np

from common import Data


def _design(*columns: np.ndarray) -> Data:
    return {"design": np.column_stack(columns).astype(float), "P": len(columns)}


def _earlier_trials(d: Data) -> tuple[np.ndarray, np.ndarray]:
    """How often each dog has been shocked, and has escaped, before each trial."""
    shocks = d["y"].cumsum(axis=1) - d["y"]
    return shocks.ravel(), (np.arange(d["n_trials"]) - shocks).ravel()


def _answers(d: Data) -> np.ndarray:
    """Items by people. Everyone has answered everything."""
    answers = np.full((d["I"], d["J"]), -1)
    answers[d["ii"] - 1, d["jj"] - 1] = d["y"]
    assert answers.size == d["N"] and answers.min() >= 0
    return answers


def _convolution(weights: np.ndarray, days: int) -> np.ndarray:
    """Row t weighs day s < t by the weight for a delay of t - s, which counts from 1."""
    delay = np.subtract.outer(np.arange(days), np.arange(days))
    return np.where(delay > 0, weights[delay - 1], 0.0)


def diamonds(d: Data) -> Data:
    columns = d.pop("X")[:, 1:]
    return _design(*(columns - columns.mean(axis=0)).T)


def radon(d: Data) -> Data:
    return _design(d["log_uppm"], d["floor_measure"])


def wells(d: Data) -> Data:
    dist, arsenic, educ = (
        x - x.mean() for x in (d["dist"] / 100, d["arsenic"], d["educ"] / 4)
    )
    return _design(dist, arsenic, educ, dist * arsenic, dist * educ, arsenic * educ)


def ark(d: Data) -> Data:
    y, order = d["y"], d["K"]
    lags = _design(*(y[order - k : -k] for k in range(1, order + 1)))
    return lags | {"response": y[order:], "N": len(y) - order}


def nes(d: Data) -> Data:
    ages = (d["age_discrete"] == group for group in (2, 3, 4))
    others = (d[name] for name in ("educ1", "gender", "income"))
    return _design(np.ones(d["N"]), d["real_ideo"], d["race_adj"], *ages, *others)


def earnings(d: Data) -> Data:
    design = _design(np.ones(d["N"]), d["height"], d["male"], d["height"] * d["male"])
    return design | {"log_earn": np.log(d["earn"])}


def dogs(d: Data) -> Data:
    shocks, escapes = _earlier_trials(d)
    design = _design(np.ones(shocks.size), escapes, shocks)
    return design | {"N": shocks.size, "shocked": d["y"].ravel()}


def dogs_powers(d: Data) -> Data:
    history, shocked = _design(*_earlier_trials(d))["design"], d["y"].ravel() == 1
    return {
        "N_shock": int(shocked.sum()),
        "N_escape": int((~shocked).sum()),
        "before_shock": history[shocked],
        "before_escape": history[~shocked],
    }


def network(d: Data) -> Data:
    del d["xt"]
    return {"J": 10, "x": d["x"].astype(float)}


def glmm(d: Data) -> Data:
    return _design(d["year"], d["year"] ** 2, d["year"] ** 3)


def seeds(d: Data) -> Data:
    return _design(d["x1"], d["x2"], d["x1"] * d["x2"])


def election(d: Data) -> Data:
    black, female = d["black"], d["female"]
    return _design(np.ones(d["N"]), black, female, d["v_prev_full"], female * black)


def lsat(d: Data) -> Data:
    students = np.diff(d["culm"], prepend=0)
    return {"answers": np.repeat(d["response"].T, students, axis=1)}


def hier_2pl(d: Data) -> Data:
    return {"answers": _answers(d)}


def partial_credit(d: Data) -> Data:
    answers, columns = _answers(d), d["W"][:, 1:]
    scaled = (columns - columns.mean(axis=0)) / (2 * columns.std(axis=0, ddof=1))
    design = _design(np.ones(d["J"]), *scaled.T)
    return design | {"answers": answers, "steps": answers.max(axis=1)}


def capture(d: Data) -> Data:
    seen, unseen = np.flatnonzero(d["y"]) + 1, np.flatnonzero(d["y"] == 0) + 1
    return {"N_seen": len(seen), "seen": seen, "unseen": unseen}


def occupancy(d: Data) -> Data:
    detected = d["X"] > 0
    return {
        "N_found": int(detected.sum()),
        "detections": d["X"][detected],
        "found": np.nonzero(detected)[0] + 1,
        "missed": np.nonzero(~detected)[0] + 1,
    }


def topics(_: Data) -> Data:
    return {"K": 2}


def prophet(d: Data) -> Data:
    return {"hinges": np.maximum(0, np.subtract.outer(d["t"], d["t_change"]))}


def covid(d: Data) -> Data:
    days = int(d["N"].max())  # later days do not affect the density
    return {
        "T": days,
        "measures": d["X"][:, :days].swapaxes(0, 1).reshape(-1, d["P"]).astype(float),
        "infectivity": _convolution(d["SI"], days),
        "fatality": np.array([_convolution(f, days) for f in d["f"].T]),
        "daily_deaths": d["deaths"][:days].T,
    }
