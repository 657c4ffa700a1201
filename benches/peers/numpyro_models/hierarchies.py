"""Models with effects for groups, centred."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array
from numpyro import deterministic, factor, sample
from numpyro.distributions import constraints

from common import Data
from numpyro_models.terms import flat, linear


def eight_schools_centred(d: Data) -> None:
    mu = sample("mu", dist.Normal(0, 5))
    tau = sample("tau", dist.HalfCauchy(5))
    theta = sample("theta", dist.Normal(mu, tau).expand([d["J"]]))
    sample("y", dist.Normal(theta, d["sigma"]), obs=d["y"])


def radon_slopes(d: Data) -> None:
    def by_county(name: str) -> Array:
        mu = sample(f"mu_{name}", dist.Normal(0, 10))
        sigma = sample(f"sigma_{name}", dist.HalfNormal(1))
        return sample(name, dist.Normal(mu, sigma).expand([d["J"]]))[d["county_idx"] - 1]

    mean = by_county("alpha") + by_county("beta") * d["floor_measure"]
    sigma_y = sample("sigma_y", dist.HalfNormal(1))
    sample("log_radon", dist.Normal(mean, sigma_y), obs=d["log_radon"])


def glmm(d: Data) -> None:
    alpha = sample("alpha", dist.Uniform(-20, 20))
    beta = jnp.stack([sample(f"beta{k}", dist.Uniform(-10, 10)) for k in (1, 2, 3)])
    sigma = sample("sigma", dist.Uniform(0, 5))
    eps = sample("eps", dist.Normal(0, sigma).expand([d["n"]]))
    log_rate = deterministic("log_lambda", alpha + linear(d["design"], beta) + eps)
    factor("C", (d["C"] * log_rate - deterministic("lambda", jnp.exp(log_rate))).sum())


def seeds(d: Data) -> None:
    alpha0 = sample("alpha0", dist.Normal())
    slopes = jnp.stack([sample(f"alpha{k}", dist.Normal()) for k in (1, 2, 12)])
    sigma = sample("sigma", dist.HalfCauchy(1))
    c = sample("c", dist.Normal(0, sigma).expand([d["I"]]))
    logits = alpha0 + linear(d["design"], slopes) + deterministic("b", c - c.mean())
    sample("n", dist.Binomial(d["N"], logits=logits), obs=d["n"])


def rats(d: Data) -> None:
    def by_rat(name: str, mu: Array) -> Array:
        sigma = flat(f"sigma_{name}", constraints.positive)
        return sample(name, dist.Normal(mu, sigma).expand([d["N"]]))[d["rat"] - 1]

    mu_alpha = sample("mu_alpha", dist.Normal(0, 100))
    mu_beta = sample("mu_beta", dist.Normal(0, 100))
    deterministic("alpha0", mu_alpha - d["xbar"] * mu_beta)
    mean = by_rat("alpha", mu_alpha) + by_rat("beta", mu_beta) * (d["x"] - d["xbar"])
    sample("y", dist.Normal(mean, flat("sigma_y", constraints.positive)), obs=d["y"])


def election(d: Data) -> None:
    logits = linear(d["design"], sample("beta", dist.Normal(0, 100).expand([d["P"]])))
    indices = ("age", "edu", "age_edu", "state", "region_full")
    for name, index in zip("abcde", indices, strict=True):
        sigma = sample(f"sigma_{name}", dist.Uniform(0, 100))
        effects = sample(name, dist.Normal(0, sigma).expand([d[f"n_{index}"]]))
        logits += effects[d[index] - 1]
    sample("y", dist.Bernoulli(logits=logits), obs=d["y"])


def loss_curves(d: Data) -> None:
    omega = sample("omega", dist.LogNormal(0, 0.5))
    theta = sample("theta", dist.LogNormal(0, 0.5))
    mu = sample("mu_LR", dist.Normal(0, 0.5))
    sd = sample("sd_LR", dist.LogNormal(0, 0.5))
    ratio = sample("LR", dist.LogNormal(mu, sd).expand([d["n_cohort"]]))
    loss_sd = sample("loss_sd", dist.LogNormal(0, 0.7))
    growth = 1 - jnp.exp(-jnp.exp(omega * (np.log(d["t_value"]) - jnp.log(theta))))
    cohort = d["cohort_id"] - 1
    mean = ratio[cohort] * growth[d["t_idx"] - 1]
    sample("loss_ratio", dist.Normal(mean, loss_sd), obs=d["loss"] / d["premium"][cohort])
