"""Regressions, from linear ones to a neural network."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from common import Data
from pymc_models.terms import bernoulli, linear


def nes(d: Data) -> None:
    beta = pm.Flat("beta", shape=d["P"])
    sigma = pm.HalfFlat("sigma")
    pm.Normal("partyid7", linear(d["design"], beta), sigma, observed=d["partyid7"])


def earnings(d: Data) -> None:
    beta = pm.Flat("beta", shape=d["P"])
    sigma = pm.HalfFlat("sigma")
    pm.Normal("log_earn", linear(d["design"], beta), sigma, observed=d["log_earn"])


def horseshoe(d: Data) -> None:
    beta0 = pm.Normal("beta0", 0, d["scale_icept"])
    z = pm.Normal("z", shape=d["d"])
    tau = pm.HalfStudentT("tau", nu=d["nu_global"], sigma=2 * d["scale_global"])
    local = pm.HalfStudentT("lambda", nu=d["nu_local"], sigma=1, shape=d["d"])
    caux = pm.InverseGamma("caux", d["slab_df"] / 2, d["slab_df"] / 2)
    scale = tau * local
    beta = z * scale / pt.sqrt(1 + scale**2 / (d["slab_scale"] ** 2 * caux))
    bernoulli("y", beta0 + pt.dot(d["x"], beta), d["y"])


def splines(d: Data) -> None:
    def spline(suffix: str, centre: float, spread: float) -> TensorVariable:
        columns, basis = d[f"Xs{suffix}"], d[f"Zs{suffix}_1_1"]
        intercept = pm.StudentT(f"Intercept{suffix}", nu=3, mu=centre, sigma=spread)
        slopes = pm.Flat(f"bs{suffix}", shape=columns.shape[1])
        z = pm.Normal(f"zs{suffix}_1_1", shape=basis.shape[1])
        sd = pm.HalfStudentT(f"sds{suffix}_1_1", nu=3, sigma=36, initval=1)
        return intercept + linear(columns, slopes) + linear(basis, sd * z)

    pm.Normal("Y", spline("", -13, 36), pt.exp(spline("_sigma", 0, 10)), observed=d["Y"])


def dogs(d: Data) -> None:
    beta = pm.Normal("beta", 0, 100, shape=3)
    bernoulli("y", linear(d["design"], beta), d["shocked"])


def dogs_powers(d: Data) -> None:
    log_factor = pt.log(pt.stack([pm.Uniform("a"), pm.Uniform("b")]))
    pm.Potential("shocks", linear(d["before_shock"], log_factor).sum())
    pm.Potential("escapes", pt.log1mexp(linear(d["before_escape"], log_factor)).sum())


def network(d: Data) -> None:
    def weights(name: str, inputs: int, outputs: int) -> TensorVariable:
        # The default start is the prior's mode, at which any jittered weight is absurd.
        scale = 0.25 * (0.05 / inputs**2) ** 2
        variance = pm.InverseGamma(f"sigma2_{name}", 0.25, scale, initval=1)
        return pm.Normal(name, 0, pt.sqrt(variance), shape=(inputs, outputs))

    alpha, beta = weights("alpha", d["M"], d["J"]), weights("beta", d["J"], d["K"] - 1)
    hidden = pt.tanh(pm.Normal("alpha1", shape=d["J"]) + pt.dot(d["x"], alpha))
    others = pm.Normal("beta1", shape=d["K"] - 1) + hidden @ beta
    # posteriordb fixes the first digit's logit at 1.
    logits = pt.concatenate([np.ones((d["N"], 1)), others], axis=1)
    pm.Categorical("y", logit_p=logits, observed=d["y"] - 1)
