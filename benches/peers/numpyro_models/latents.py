"""Item responses, and discrete states that are summed out."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array
from jax.nn import softplus
from jax.scipy.special import logit
from numpyro import deterministic, factor, sample
from numpyro.distributions import constraints

from common import Data
from numpyro_models.terms import flat, linear


def _pairs(name: str, size: int, mean: Array, sd: Array, r: Array) -> tuple[Array, Array]:
    """Bivariate normals, as a margin and a conditional."""
    first = sample(f"{name}1", dist.Normal(mean[0], sd[0]).expand([size]))
    centre = mean[1] + r * sd[1] / sd[0] * (first - mean[0])
    return first, sample(f"{name}2", dist.Normal(centre, sd[1] * jnp.sqrt(1 - r**2)))


def lsat(d: Data) -> None:
    alpha = sample("alpha", dist.Normal(0, 100).expand([d["T"]]))
    theta = sample("theta", dist.Normal().expand([d["N"]]))
    beta = sample("beta", dist.HalfNormal(100))
    deterministic("a", alpha - deterministic("mean_alpha", alpha.mean()))
    sample("y", dist.Bernoulli(logits=beta * theta - alpha[:, None]), obs=d["answers"])


def hier_2pl(d: Data) -> None:
    theta = sample("theta", dist.Normal().expand([d["J"]]))
    mu = sample("mu", dist.Normal(0, np.array([1.0, 5.0])))
    tau = sample("tau", dist.Exponential(0.1).expand([2]))
    r = sample("r", dist.Uniform(-1, 1))
    factor("lkj", 3 * jnp.log1p(-(r**2)))  # LKJ(4), in two dimensions
    xi1, xi2 = _pairs("xi", d["I"], mu, tau, r)
    logits = jnp.exp(xi1)[:, None] * (theta - xi2[:, None])
    sample("y", dist.Bernoulli(logits=logits), obs=d["answers"])


def partial_credit(d: Data) -> None:
    steps, answers = d["steps"], d["answers"]
    alpha = sample("alpha", dist.LogNormal(1, 1).expand([d["I"]]))
    free = flat("beta_free", constraints.real, int(steps.sum()) - 1)
    beta = jnp.append(free, -free.sum())
    factor("beta_prior", dist.Normal(0, 3).log_prob(beta).sum())
    slopes = sample("lambda_adj", dist.StudentT(3).expand([d["K"]]))
    theta = sample("theta", dist.Normal(linear(d["design"], slopes), 1))

    # Items with the same number of steps go together, so that nothing is padded.
    first = steps.cumsum() - steps
    for count in np.unique(steps):
        items = np.flatnonzero(steps == count)
        skill = alpha[items, None] * theta
        logits, odds, chosen = 0, 0, 0
        for step in range(count):
            logits += skill - beta[first[items] + step, None]
            odds += jnp.exp(logits)
            chosen += (answers[items] == step + 1) * logits
        factor(f"y{count}", (chosen - jnp.log1p(odds)).sum())


def capture(d: Data) -> None:
    omega = sample("omega", dist.Uniform())
    centre = logit(sample("mean_p", dist.Uniform()))
    sigma = sample("sigma", dist.Uniform(0, 5))
    eps_raw = sample("eps_raw", dist.Normal().expand([d["M"]]))
    eps = deterministic("eps", centre + sigma * eps_raw)
    exists = jnp.log(omega) + d["y"] * eps - d["T"] * softplus(eps)
    # An animal that was never caught was missed every time, or does not exist.
    factor("y", jnp.log(jnp.exp(exists) + (d["y"] == 0) * (1 - omega)).sum())


def occupancy(d: Data) -> None:
    omega = sample("Omega", dist.Beta(2, 2))
    sigma = sample("sigma_uv", dist.HalfCauchy(2.5).expand([2]))
    rho = sample("rho_uv", dist.Uniform(-1, 1))
    factor("rho_prior", jnp.log1p(-(rho**2)))
    uv1, uv2 = _pairs("uv", d["S"], jnp.zeros(2), sigma, rho)
    logit_psi = sample("alpha", dist.Cauchy(0, 2.5)) + uv1
    logit_p = sample("beta", dist.Cauchy(0, 2.5)) + uv2

    log_psi, log_miss = -softplus(-logit_psi), -d["K"] * softplus(logit_p)
    # No detection at a site: the species is absent, or was missed on every visit.
    log_none = log_psi - logit_psi + softplus(logit_psi + log_miss)
    seen = np.s_[: d["n"], None]
    found = (log_psi + log_miss)[seen] + d["X"] * logit_p[seen]
    sites = jnp.where(d["X"] > 0, found, log_none[seen])
    unseen = jnp.log(omega * jnp.exp(d["J"] * log_none[d["n"] :]) + 1 - omega)
    factor("X", d["n"] * jnp.log(omega) + sites.sum() + unseen.sum())


def mixture_k(d: Data) -> None:
    theta = flat("theta", constraints.simplex, d["K"])
    mu = sample("mu", dist.Normal(0, 10).expand([d["K"]]))
    sigma = sample("sigma", dist.Uniform(0, 10).expand([d["K"]]))
    # Summing densities, not their logs, takes one exp for each term.
    kernels = jnp.exp((-0.5 / sigma**2)[:, None] * (d["y"] - mu[:, None]) ** 2)
    factor("y", jnp.log((theta / sigma) @ kernels).sum())


def topics(d: Data) -> None:
    theta = flat("theta", constraints.simplex, d["M"], d["K"])
    phi = flat("phi", constraints.simplex, d["K"], d["V"])
    cell = (d["doc"] - 1) * d["V"] + d["w"] - 1
    factor("w", jnp.log(theta @ phi).ravel()[cell].sum())
