"""Models with effects for groups, centred."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from common import Data
from pymc_models.terms import bernoulli, linear


def eight_schools_centred(d: Data) -> None:
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    theta = pm.Normal("theta", mu, tau, shape=d["J"])
    pm.Normal("y", theta, d["sigma"].astype(float), observed=d["y"])


def radon_slopes(d: Data) -> None:
    alpha, beta = (
        pm.Normal(
            name,
            pm.Normal(f"mu_{name}", 0, 10),
            pm.HalfNormal(f"sigma_{name}", 1),
            shape=d["J"],
        )
        for name in ("alpha", "beta")
    )
    county = d["county_idx"] - 1
    mean = alpha[county] + beta[county] * d["floor_measure"].astype(float)
    pm.Normal("log_radon", mean, pm.HalfNormal("sigma_y", 1), observed=d["log_radon"])


def glmm(d: Data) -> None:
    alpha = pm.Uniform("alpha", -20, 20)
    beta = pt.stack([pm.Uniform(f"beta{power}", -10, 10) for power in (1, 2, 3)])
    eps = pm.Normal("eps", 0, pm.Uniform("sigma", 0, 5), shape=d["n"])
    log_rate = pm.Deterministic("log_lambda", alpha + linear(d["design"], beta) + eps)
    pm.Poisson("C", pm.Deterministic("lambda", pt.exp(log_rate)), observed=d["C"])


def seeds(d: Data) -> None:
    alpha0 = pm.Normal("alpha0")
    slopes = pt.stack([pm.Normal(name) for name in ("alpha1", "alpha2", "alpha12")])
    c = pm.Normal("c", 0, pm.HalfCauchy("sigma", 1), shape=d["I"])
    logits = alpha0 + linear(d["design"], slopes) + pm.Deterministic("b", c - c.mean())
    pm.Binomial("n", d["N"], logit_p=logits, observed=d["n"])


def rats(d: Data) -> None:
    mu_alpha = pm.Normal("mu_alpha", 0, 100)
    mu_beta = pm.Normal("mu_beta", 0, 100)
    alpha = pm.Normal("alpha", mu_alpha, pm.HalfFlat("sigma_alpha"), shape=d["N"])
    beta = pm.Normal("beta", mu_beta, pm.HalfFlat("sigma_beta"), shape=d["N"])
    pm.Deterministic("alpha0", mu_alpha - d["xbar"] * mu_beta)
    rat, age = d["rat"] - 1, (d["x"] - d["xbar"]).astype(float)
    pm.Normal("y", alpha[rat] + beta[rat] * age, pm.HalfFlat("sigma_y"), observed=d["y"])


def election(d: Data) -> None:
    logits = linear(d["design"], pm.Normal("beta", 0, 100, shape=d["P"]))
    indices = ("age", "edu", "age_edu", "state", "region_full")
    for name, index in zip("abcde", indices, strict=True):
        sigma = pm.Uniform(f"sigma_{name}", 0, 100)
        logits += pm.Normal(name, 0, sigma, shape=d[f"n_{index}"])[d[index] - 1]
    bernoulli("y", logits, d["y"])


def loss_curves(d: Data) -> None:
    omega = pm.LogNormal("omega", 0, 0.5)
    theta = pm.LogNormal("theta", 0, 0.5)
    mu, sd = pm.Normal("mu_LR", 0, 0.5), pm.LogNormal("sd_LR", 0, 0.5)
    ratio = pm.LogNormal("LR", mu, sd, shape=d["n_cohort"])
    loss_sd = pm.LogNormal("loss_sd", 0, 0.7)
    growth = 1 - pt.exp(-pt.exp(omega * (np.log(d["t_value"]) - pt.log(theta))))
    cohort = d["cohort_id"] - 1
    mean = ratio[cohort] * growth[d["t_idx"] - 1]
    pm.Normal("loss_ratio", mean, loss_sd, observed=d["loss"] / d["premium"][cohort])
