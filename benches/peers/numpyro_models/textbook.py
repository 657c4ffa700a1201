"""Models from textbooks, on simulated data."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax.scipy.special import erf, ndtr
from numpyro import factor, sample
from numpyro.distributions import constraints

from common import Data
from numpyro_models.terms import flat, linear


def cafes(d: Data) -> None:
    mu = sample("mu", dist.Normal(np.array([5.0, -1.0]), np.array([2.0, 0.5])))
    tau = sample("tau", dist.Exponential(1).expand([2]))
    scale = tau[:, None] * sample("correlation", dist.LKJCholesky(2, 2.0))
    prior = dist.MultivariateNormal(mu, scale_tril=scale).expand([d["J"]])
    own = sample("effect", prior)[d["cafe"] - 1]
    mean = own[:, 0] + own[:, 1] * d["afternoon"]
    sample("wait", dist.Normal(mean, sample("sigma", dist.Exponential(1))), obs=d["wait"])


def errors(d: Data) -> None:
    a, b = sample("a", dist.Normal(0, 0.2)), sample("b", dist.Normal(0, 0.5).expand([2]))
    sigma = sample("sigma", dist.Exponential(1))
    x = sample("x", dist.Normal().expand([d["N"]]))
    y = sample("y", dist.Normal(a + b[0] * d["age"] + b[1] * x, sigma))
    sample("x_seen", dist.Normal(x, d["x_error"]), obs=d["x_seen"])
    sample("y_seen", dist.Normal(y, d["y_error"]), obs=d["y_seen"])


def putts(d: Data) -> None:
    straight = erf(d["angle"] / np.sqrt(2) / sample("sigma_angle", dist.HalfNormal(0.1)))
    spread = (d["feet"] + 1) * sample("sigma_length", dist.HalfNormal(0.5))
    chance = straight * (ndtr(2 / spread) - ndtr(-1 / spread))
    sample("holed", dist.Binomial(d["tries"], chance), obs=d["holed"])


def ratings(d: Data) -> None:
    cut = flat("cut", constraints.ordered_vector, 6)
    factor("cut_prior", dist.Normal(0, 1.5).log_prob(cut).sum())
    b = sample("b", dist.Normal().expand([d["K"]]))
    share = sample("share", dist.Dirichlet(np.full(7, 2.0)))
    steps = np.arange(7) < d["schooling"][:, None]
    weights = jnp.concatenate([b, sample("b_schooling", dist.Normal()) * share])
    eta = linear(np.column_stack([d["x"], steps]), weights)
    bounds = jnp.concatenate([np.array([-300.0]), cut, np.array([300.0])])
    below, above = jnp.exp(-bounds[d["rating"]]), jnp.exp(-bounds[d["rating"] + 1])
    odds = jnp.exp(eta)
    chance = odds * (below - above) / (1 + odds * below) / (1 + odds * above)
    factor("rating", jnp.log(chance).sum())


def frailty(d: Data) -> None:
    a, b = sample("a", dist.Normal(0, 2)), sample("b", dist.Normal().expand([d["K"]]))
    shape = sample("shape", dist.Gamma(2, 1))
    precision = sample("precision", dist.Gamma(2, 0.5))
    own = sample("frailty", dist.Gamma(precision, precision).expand([d["J"]]))
    log_risk = jnp.log(own)[d["patient"] - 1] + a + linear(d["x"], b)
    log_risk += shape * np.log(d["time"])
    events = d["time"] < d["follow_up"]
    factor("time", (events * (jnp.log(shape) + log_risk) - jnp.exp(log_risk)).sum())
