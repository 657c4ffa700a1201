"""Models over time and space."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.transforms import Interval, Ordered, log
from pytensor.tensor import TensorVariable

from common import Data
from pymc_models.terms import linear, term


def prophet(d: Data) -> None:
    k, m = pm.Normal("k", 0, 5), pm.Normal("m", 0, 5)
    delta = pm.Laplace("delta", 0, d["tau"], shape=d["S"])
    sigma = pm.HalfNormal("sigma_obs", 0.5)
    beta = pm.Normal("beta", 0, d["sigmas"].astype(float))
    trend = m + k * d["t"] + linear(d["hinges"], delta)
    if d["s_m"].any():
        trend *= 1 + linear(d["X"], d["s_m"] * beta)
    mean = trend + linear(d["X"], d["s_a"] * beta)
    pm.Normal("y", mean, sigma, observed=d["y"])


def hmm_drive(d: Data) -> None:
    theta1, theta2 = (pm.Dirichlet(f"theta{k + 1}", d["alpha"][k]) for k in range(2))
    phi, lam = (
        pm.Normal(name, [0, 3], 1, transform=Ordered(), initval=[0, 3])
        for name in ("phi", "lambda")
    )
    log1, log2 = (
        -0.5 * (((d["u"] - phi[k]) / d["tau"]) ** 2 + ((d["v"] - lam[k]) / d["rho"]) ** 2)
        for k in range(2)
    )
    # The emission densities underflow, so each is taken as a share of their sum.
    share = pt.sigmoid(log1 - log2)

    # The scaled forward algorithm. With two states its state is one number:
    # p[t] = P(state 1 at t | data before t).
    def predict(*args: TensorVariable) -> TensorVariable:
        like, p, stay, arrive = args
        joint1, joint2 = p * like, (1 - p) * (1 - like)
        return (joint1 * stay + joint2 * arrive) / (joint1 + joint2)

    first = pt.constant(0.5, dtype="float64")
    later = pytensor.scan(
        predict,
        sequences=[share[:-1]],
        outputs_info=[first],
        non_sequences=[theta1[0], theta2[0]],
        return_updates=False,
    )
    p = pt.concatenate([first[None], later])
    evidence = pt.log(p * share + (1 - p) * (1 - share))
    pm.Potential("y", (log2 + pt.softplus(log1 - log2) + evidence).sum())


def drivers(d: Data) -> None:
    y, reach = d["y"], 3 * d["y"].std(ddof=1)
    mu = pm.Uniform("mu", y.mean() - reach, y.mean() + reach, shape=d["n"])
    seasonal = pm.Flat("seasonal", shape=d["n"])
    ordered = Ordered(positive=True)
    sigma = pm.StudentT("sigma", nu=4, shape=3, transform=ordered, initval=[1, 2, 3])
    # Differences of a running total are the sums over each twelve months.
    total = pt.concatenate([pt.zeros(1), seasonal.cumsum()])
    pm.Potential("seasons", term(pm.Normal.dist(0, sigma[0]), total[12:] - total[:-12]))
    pm.Potential("level", term(pm.Normal.dist(0, sigma[1]), mu[1:] - mu[:-1]))
    mean = mu + seasonal + pm.Flat("beta") * d["x"] + pm.Flat("lambda") * d["w"]
    pm.Normal("y", mean, sigma[2], observed=y)


def bym2(d: Data) -> None:
    beta0 = pm.Normal("beta0")
    sigma = pm.HalfNormal("sigma")
    rho = pm.Beta("rho", 0.5, 0.5)
    theta = pm.Normal("theta", shape=d["N"])
    phi = pm.Flat("phi", shape=d["N"])
    gaps = phi[d["node1"] - 1] - phi[d["node2"] - 1]
    pm.Potential("neighbours", -0.5 * (gaps**2).sum())
    pm.Potential("centring", term(pm.Normal.dist(0, 0.001 * d["N"]), phi.sum()))
    effect = pt.sqrt(1 - rho) * theta + pt.sqrt(rho / d["scaling_factor"]) * phi
    pm.Poisson("y", pt.exp(np.log(d["E"]) + beta0 + sigma * effect), observed=d["y"])


def votes(d: Data) -> None:
    years = d["N_years"]
    squares = np.subtract.outer(np.arange(years), np.arange(years)) ** 2.0
    shares = pm.Dirichlet("prop_var", np.full(17, 2.0))
    variance = 17 * pm.Gamma("tot_var", 3, 3) * shares

    def paths(unit: str, long: TensorVariable, short: TensorVariable) -> TensorVariable:
        cov = 1e-6 * np.eye(years)
        for term_name, weight, scale in (("long", long, 8), ("short", short, 3)):
            length = pm.Weibull(f"length_GP_{unit}_{term_name}", 30, scale)
            cov = cov + weight * pt.exp(-0.5 / length**2 * squares)
        z = pm.Normal(f"GP_{unit}_std", shape=(years, d[f"N_{unit}s"]))
        cell = (d["year_ind"] - 1) * d[f"N_{unit}s"] + d[f"{unit}_ind"] - 1
        return (pt.linalg.cholesky(cov) @ z).ravel()[cell]

    sd = pt.sqrt(variance)
    year = sd[0] * pm.Normal("year_std", shape=d["N_years_obs"])
    region = sd[1] * pm.Normal("region_std", shape=d["N_regions"])
    state = sd[1 + d["state_region_ind"]] * pm.Normal("state_std", shape=d["N_states"])
    mean = pm.Normal("mu", 0.5, 0.5) + year[d["year_ind"] - 1]
    mean += region[d["region_ind"] - 1] + state[d["state_ind"] - 1]
    mean += paths("region", variance[12], variance[14])
    mean += paths("state", variance[13], variance[15])
    pm.Normal("y", mean, sd[16], observed=d["y"])


def covid(d: Data) -> None:
    countries, days, seeded = d["M"], d["T"], d["N0"]
    y = pm.Exponential("y", scale=pm.Exponential("tau", 0.03), shape=countries)
    kappa = pm.HalfNormal("kappa", 0.5)
    mu = pm.Normal("mu", 3.28, kappa, shape=countries, transform=log)
    phi = pm.HalfNormal("phi", 5)
    alpha = pm.Gamma("alpha_hier", 0.1667, 1, shape=d["P"]) - np.log(1.05) / 6
    noise = pm.Normal("ifr_noise", 1, 0.1, shape=countries, transform=log)
    reproduction = mu * pt.exp(-linear(d["measures"], alpha)).reshape((days, countries))

    # All countries advance together, a day at a time.
    def advance(*args: TensorVariable) -> tuple[TensorVariable, TensorVariable]:
        t, weights, rate, infections, susceptible = args
        today = susceptible * rate * (weights @ infections)
        return infections[t].set(today), susceptible - today / d["pop"]

    histories, _ = pytensor.scan(
        advance,
        sequences=[
            pt.arange(seeded, days),
            pt.constant(d["infectivity"][seeded:]),
            reproduction[seeded:],
        ],
        outputs_info=[
            pt.zeros((days, countries))[:seeded].set(y),
            1 - seeded * y / d["pop"],
        ],
        return_updates=False,
    )
    day = np.arange(1, days + 1)
    counted = (d["EpidemicStart"][:, None] <= day) & (day <= d["N"][:, None])
    country = np.nonzero(counted)[0]
    lagged = (d["fatality"][counted] * histories[-1].T[country]).sum(axis=1)
    deaths = d["daily_deaths"][counted]
    pm.NegativeBinomial("deaths", mu=noise[country] * lagged, alpha=phi, observed=deaths)


def kronecker_gp(d: Data) -> None:
    squares = np.subtract.outer(d["x1"], d["x1"]) ** 2
    variance, bandwidth = pm.LogNormal("var1", 0, 1), pm.HalfCauchy("bw1", 2.5)
    lower = pm.LKJCorr("L", n=d["n2"], eta=2)
    above = Interval(lower=1e-5, upper=None)
    noise = pm.LogNormal("sigma1", 0, 1, default_transform=above)
    kernel = variance * pt.exp(-bandwidth * squares) + 1e-5 * np.eye(d["n1"])
    # In the eigenvectors of the two factors, the entries of y are independent.
    (a, u), (b, v) = pt.linalg.eigh(lower @ lower.T), pt.linalg.eigh(kernel)
    spread = pt.outer(a, b) + noise
    pm.Potential("y", -0.5 * ((u.T @ d["y"] @ v) ** 2 / spread + pt.log(spread)).sum())
