"""Regressions, from linear ones to a neural network."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array
from numpyro import factor, sample
from numpyro.distributions import constraints

from common import Data
from numpyro_models.terms import flat, linear, positive


def nes(d: Data) -> None:
    beta = flat("beta", constraints.real, d["P"])
    sigma = flat("sigma", constraints.positive)
    sample("partyid7", dist.Normal(linear(d["design"], beta), sigma), obs=d["partyid7"])


def earnings(d: Data) -> None:
    beta = flat("beta", constraints.real, d["P"])
    sigma = flat("sigma", constraints.positive)
    sample("log_earn", dist.Normal(linear(d["design"], beta), sigma), obs=d["log_earn"])


def horseshoe(d: Data) -> None:
    beta0 = sample("beta0", dist.Normal(0, d["scale_icept"]))
    z = sample("z", dist.Normal().expand([d["d"]]))
    tau = positive("tau", dist.StudentT(d["nu_global"], 0, 2 * d["scale_global"]))
    scale = tau * positive("lambda", dist.StudentT(d["nu_local"]), d["d"])
    caux = sample("caux", dist.InverseGamma(d["slab_df"] / 2, d["slab_df"] / 2))
    beta = z * scale / jnp.sqrt(1 + scale**2 / (d["slab_scale"] ** 2 * caux))
    sample("y", dist.Bernoulli(logits=beta0 + jnp.dot(d["x"], beta)), obs=d["y"])


def splines(d: Data) -> None:
    def spline(suffix: str, centre: float, spread: float) -> Array:
        columns, basis = d[f"Xs{suffix}"], d[f"Zs{suffix}_1_1"]
        intercept = sample(f"Intercept{suffix}", dist.StudentT(3, centre, spread))
        slopes = flat(f"bs{suffix}", constraints.real, columns.shape[1])
        z = sample(f"zs{suffix}_1_1", dist.Normal().expand([basis.shape[1]]))
        sd = positive(f"sds{suffix}_1_1", dist.StudentT(3, 0, 36))
        return intercept + linear(columns, slopes) + linear(basis, sd * z)

    mean, log_scale = spline("", -13, 36), spline("_sigma", 0, 10)
    sample("Y", dist.Normal(mean, jnp.exp(log_scale)), obs=d["Y"])


def dogs(d: Data) -> None:
    beta = sample("beta", dist.Normal(0, 100).expand([3]))
    sample("y", dist.Bernoulli(logits=linear(d["design"], beta)), obs=d["shocked"])


def dogs_powers(d: Data) -> None:
    log_factor = jnp.log(jnp.stack([sample(name, dist.Uniform()) for name in "ab"]))
    factor("shocks", linear(d["before_shock"], log_factor).sum())
    factor("escapes", jnp.log(-jnp.expm1(linear(d["before_escape"], log_factor))).sum())


def network(d: Data) -> None:
    def weights(name: str, inputs: int, outputs: int) -> Array:
        prior = dist.InverseGamma(0.25, 0.25 * (0.05 / inputs**2) ** 2)
        sd = jnp.sqrt(sample(f"sigma2_{name}", prior))
        return sample(name, dist.Normal(0, sd).expand([inputs, outputs]))

    alpha, beta = weights("alpha", d["M"], d["J"]), weights("beta", d["J"], d["K"] - 1)
    alpha1 = sample("alpha1", dist.Normal().expand([d["J"]]))
    beta1 = sample("beta1", dist.Normal().expand([d["K"] - 1]))
    others = beta1 + jnp.tanh(alpha1 + jnp.dot(d["x"], alpha)) @ beta
    # posteriordb fixes the first digit's logit at 1.
    logits = jnp.concatenate([np.ones((d["N"], 1)), others], axis=1)
    sample("y", dist.Categorical(logits=logits), obs=d["y"] - 1)
