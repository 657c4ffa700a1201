"""Models from textbooks, on simulated data."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from common import Data
from pymc_models.terms import linear, term


def cafes(d: Data) -> None:
    mu = pm.Normal("mu", np.array([5.0, -1.0]), np.array([2.0, 0.5]))
    tau, r = pm.Exponential("tau", 1, shape=2), pm.Uniform("r", -1, 1)
    pm.Potential("lkj", pt.log1p(-(r**2)))  # LKJ(2), in two dimensions
    effect = pm.Flat("effect", shape=(d["J"], 2))
    intercept, slope = effect[:, 0], effect[:, 1]
    expected = mu[1] + r * tau[1] / tau[0] * (intercept - mu[0])
    given = pm.Normal.dist(expected, tau[1] * pt.sqrt(1 - r**2))
    pm.Potential("intercepts", term(pm.Normal.dist(mu[0], tau[0]), intercept))
    pm.Potential("slopes", term(given, slope))
    mean = intercept[d["cafe"] - 1] + slope[d["cafe"] - 1] * d["afternoon"].astype(float)
    pm.Normal("wait", mean, pm.Exponential("sigma", 1), observed=d["wait"])


def errors(d: Data) -> None:
    a, b = pm.Normal("a", 0, 0.2), pm.Normal("b", 0, 0.5, shape=2)
    x = pm.Normal("x", shape=d["N"])
    y = pm.Normal("y", a + b[0] * d["age"] + b[1] * x, pm.Exponential("sigma", 1))
    pm.Normal("x_seen", x, d["x_error"], observed=d["x_seen"])
    pm.Normal("y_seen", y, d["y_error"], observed=d["y_seen"])


def putts(d: Data) -> None:
    straight = pt.erf(d["angle"] / np.sqrt(2) / pm.HalfNormal("sigma_angle", 0.1))
    spread = np.sqrt(2) * (d["feet"] + 1) * pm.HalfNormal("sigma_length", 0.5)
    chance = straight * (pt.erf(2 / spread) + pt.erf(1 / spread)) / 2
    pm.Binomial("holed", d["tries"], chance, observed=d["holed"])


def ratings(d: Data) -> None:
    ordered, start = pm.distributions.transforms.ordered, np.linspace(-2, 2, 6)
    cut = pm.Normal("cut", 0, 1.5, shape=6, transform=ordered, initval=start)
    b, share = pm.Normal("b", shape=d["K"]), pm.Dirichlet("share", np.full(7, 2.0))
    steps = np.arange(7) < d["schooling"][:, None]
    weights = pt.concatenate([b, pm.Normal("b_schooling") * share])
    odds = pt.exp(linear(np.column_stack([d["x"], steps]), weights))
    bounds = pt.exp(-pt.concatenate([[-300.0], cut, [300.0]]))
    below, above = bounds[d["rating"]], bounds[d["rating"] + 1]
    chance = odds * (below - above) / (1 + odds * below) / (1 + odds * above)
    pm.Potential("rating", pt.log(chance).sum())


def frailty(d: Data) -> None:
    a, b = pm.Normal("a", 0, 2), pm.Normal("b", shape=d["K"])
    shape, precision = pm.Gamma("shape", 2, 1), pm.Gamma("precision", 2, 0.5)
    own = pm.Gamma("frailty", precision, precision, shape=d["J"])
    log_risk = pt.log(own)[d["patient"] - 1] + a + linear(d["x"], b)
    log_risk += shape * np.log(d["time"])
    events = (d["time"] < d["follow_up"]).astype(float)
    pm.Potential("time", (events * (pt.log(shape) + log_risk) - pt.exp(log_risk)).sum())
