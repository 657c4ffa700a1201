"""Item responses, and discrete states that are summed out."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from common import Data
from pymc_models.terms import bernoulli, linear, term


def _pairs(
    name: str, size: int, mean: TensorVariable, sd: TensorVariable, r: TensorVariable
) -> tuple[TensorVariable, TensorVariable]:
    """Bivariate normals, as a margin and a conditional."""
    first = pm.Normal(f"{name}1", mean[0], sd[0], shape=size)
    centre = mean[1] + r * sd[1] / sd[0] * (first - mean[0])
    return first, pm.Normal(f"{name}2", centre, sd[1] * pt.sqrt(1 - r**2), shape=size)


def lsat(d: Data) -> None:
    alpha = pm.Normal("alpha", 0, 100, shape=d["T"])
    theta = pm.Normal("theta", shape=d["N"])
    beta = pm.HalfNormal("beta", 100, initval=1)
    pm.Deterministic("a", alpha - pm.Deterministic("mean_alpha", alpha.mean()))
    bernoulli("y", beta * theta - alpha[:, None], d["answers"])


def hier_2pl(d: Data) -> None:
    theta = pm.Normal("theta", shape=d["J"])
    mu = pm.Normal("mu", 0, np.array([1.0, 5.0]))
    tau = pm.Exponential("tau", 0.1, shape=2)
    r = pm.Uniform("r", -1, 1)
    pm.Potential("lkj", 3 * pt.log1p(-(r**2)))  # LKJ(4), in two dimensions
    xi1, xi2 = _pairs("xi", d["I"], mu, tau, r)
    logits = pt.exp(xi1)[:, None] * (theta - xi2[:, None])
    bernoulli("y", logits, d["answers"])


def partial_credit(d: Data) -> None:
    steps, answers = d["steps"], d["answers"]
    alpha = pm.LogNormal("alpha", 1, 1, shape=d["I"])
    free = pm.Normal("beta_free", 0, 3, shape=int(steps.sum()) - 1)
    pm.Potential("last_beta", term(pm.Normal.dist(0, 3), -free.sum()))
    beta = pt.concatenate([free, -free.sum(keepdims=True)])
    slopes = pm.StudentT("lambda_adj", nu=3, mu=0, sigma=1, shape=d["K"])
    theta = pm.Normal("theta", linear(d["design"], slopes), 1)

    # Items with the same number of steps go together, so that nothing is padded.
    first = steps.cumsum() - steps
    for count in np.unique(steps):
        items = np.flatnonzero(steps == count)
        skill = alpha[items, None] * theta
        logit, odds, chosen = 0, 0, 0
        for step in range(count):
            logit += skill - beta[first[items] + step, None]
            odds += pt.exp(logit)
            chosen += (answers[items] == step + 1) * logit
        pm.Potential(f"y{count}", (chosen - pt.log1p(odds)).sum())


def capture(d: Data) -> None:
    omega = pm.Uniform("omega")
    centre, sigma = pm.math.logit(pm.Uniform("mean_p")), pm.Uniform("sigma", 0, 5)
    eps = pm.Deterministic("eps", centre + sigma * pm.Normal("eps_raw", shape=d["M"]))
    seen, unseen = d["seen"] - 1, d["unseen"] - 1
    pm.Binomial("y", d["T"], logit_p=eps[seen], observed=d["y"][seen])
    # An animal that was never caught was missed every time, or does not exist.
    missed = pt.exp(-d["T"] * pt.softplus(eps[unseen]))
    never = pt.log(omega * missed + 1 - omega).sum()
    pm.Potential("existence", len(seen) * pt.log(omega) + never)


def occupancy(d: Data) -> None:
    omega = pm.Beta("Omega", 2, 2)
    sigma = pm.HalfCauchy("sigma_uv", 2.5, shape=2)
    rho = pm.Uniform("rho_uv", -1, 1)
    pm.Potential("rho_prior", pt.log1p(-(rho**2)))
    uv1, uv2 = _pairs("uv", d["S"], pt.zeros(2), sigma, rho)
    logit_psi = pm.Cauchy("alpha", 0, 2.5) + uv1
    logit_p = pm.Cauchy("beta", 0, 2.5) + uv2

    log_psi, log_miss = -pt.softplus(-logit_psi), -d["K"] * pt.softplus(logit_p)
    # No detection at a site: the species is absent, or was missed on every visit.
    log_none = log_psi - logit_psi + pt.softplus(logit_psi + log_miss)
    found = d["found"] - 1
    sites = (log_psi + log_miss)[found] + d["detections"] * logit_p[found]
    seen = d["n"] * pt.log(omega) + sites.sum() + log_none[d["missed"] - 1].sum()
    unseen = pt.log(omega * pt.exp(d["J"] * log_none[d["n"] :]) + 1 - omega)
    pm.Potential("X", seen + unseen.sum())


def mixture_k(d: Data) -> None:
    theta = pm.Dirichlet("theta", np.ones(d["K"]))
    mu = pm.Normal("mu", 0, 10, shape=d["K"])
    sigma = pm.Uniform("sigma", 0, 10, shape=d["K"])
    # Summing densities, not their logs, takes one exp for each term.
    kernels = pt.exp((-0.5 / sigma**2)[:, None] * (d["y"] - mu[:, None]) ** 2)
    pm.Potential("y", pt.log((theta / sigma) @ kernels).sum())


def topics(d: Data) -> None:
    theta = pm.Dirichlet("theta", np.ones((d["M"], d["K"])))
    phi = pm.Dirichlet("phi", np.ones((d["K"], d["V"])))
    cell = (d["doc"] - 1) * d["V"] + d["w"] - 1
    pm.Potential("w", pt.log(theta @ phi).ravel()[cell].sum())
