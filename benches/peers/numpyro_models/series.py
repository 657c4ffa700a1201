"""Models over time and space."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array, lax
from jax.nn import sigmoid
from numpyro import factor, sample
from numpyro.distributions import constraints

from common import Data
from numpyro_models.terms import flat, linear, positive


def prophet(d: Data) -> None:
    k, m = sample("k", dist.Normal(0, 5)), sample("m", dist.Normal(0, 5))
    delta = sample("delta", dist.Laplace(0, d["tau"]).expand([d["S"]]))
    sigma = sample("sigma_obs", dist.HalfNormal(0.5))
    beta = sample("beta", dist.Normal(0, d["sigmas"].astype(float)))
    trend = m + k * d["t"] + linear(d["hinges"], delta)
    if d["s_m"].any():
        trend *= 1 + linear(d["X"], d["s_m"] * beta)
    mean = trend + linear(d["X"], d["s_a"] * beta)
    sample("y", dist.Normal(mean, sigma), obs=d["y"])


def hmm_drive(d: Data) -> None:
    stay, arrive = (
        sample(f"theta{k + 1}", dist.Dirichlet(d["alpha"][k].astype(float)))[0]
        for k in range(2)
    )
    phi, lam = (flat(name, constraints.ordered_vector, 2) for name in ("phi", "lambda"))
    prior = dist.Normal(np.array([0.0, 3.0]), 1)
    factor("prior", (prior.log_prob(phi) + prior.log_prob(lam)).sum())
    log1, log2 = (
        -0.5 * (((d["u"] - phi[k]) / d["tau"]) ** 2 + ((d["v"] - lam[k]) / d["rho"]) ** 2)
        for k in range(2)
    )
    # The emission densities underflow, so each is taken as a share of their sum.
    share = sigmoid(log1 - log2)

    # The scaled forward algorithm. With two states its state is one number:
    # p[t] = P(state 1 at t | data before t).
    def predict(p: Array, like: Array) -> tuple[Array, Array]:
        joint1, joint2 = p * like, (1 - p) * (1 - like)
        return (joint1 * stay + joint2 * arrive) / (joint1 + joint2), p

    _, p = lax.scan(predict, jnp.array(0.5), share)
    evidence = jnp.log(p * share + (1 - p) * (1 - share))
    factor("y", (jnp.logaddexp(log1, log2) + evidence).sum())


def drivers(d: Data) -> None:
    y, reach = d["y"], 3 * d["y"].std(ddof=1)
    mu = flat("mu", constraints.interval(y.mean() - reach, y.mean() + reach), d["n"])
    seasonal = flat("seasonal", constraints.real, d["n"])
    beta, lam = (flat(name, constraints.real) for name in ("beta", "lambda"))
    sigma = flat("sigma", constraints.positive_ordered_vector, 3)
    factor("sigma_prior", dist.StudentT(4).log_prob(sigma).sum())
    yearly = sum(seasonal[month : d["n"] - 11 + month] for month in range(12))
    factor("seasons", dist.Normal(0, sigma[0]).log_prob(yearly).sum())
    factor("level", dist.Normal(0, sigma[1]).log_prob(jnp.diff(mu)).sum())
    mean = mu + seasonal + beta * d["x"] + lam * d["w"]
    sample("y", dist.Normal(mean, sigma[2]), obs=y)


def bym2(d: Data) -> None:
    beta0 = sample("beta0", dist.Normal())
    sigma = sample("sigma", dist.HalfNormal())
    rho = sample("rho", dist.Beta(0.5, 0.5))
    theta = sample("theta", dist.Normal().expand([d["N"]]))
    phi = flat("phi", constraints.real, d["N"])
    factor("neighbours", -0.5 * ((phi[d["node1"] - 1] - phi[d["node2"] - 1]) ** 2).sum())
    factor("centring", dist.Normal(0, 0.001 * d["N"]).log_prob(phi.sum()))
    effect = jnp.sqrt(1 - rho) * theta + jnp.sqrt(rho / d["scaling_factor"]) * phi
    log_rate = np.log(d["E"]) + beta0 + sigma * effect
    factor("y", (d["y"] * log_rate - jnp.exp(log_rate)).sum())


def votes(d: Data) -> None:
    years = d["N_years"]
    squares = np.subtract.outer(np.arange(years), np.arange(years)) ** 2.0
    shares = sample("prop_var", dist.Dirichlet(np.full(17, 2.0)))
    variance = 17 * sample("tot_var", dist.Gamma(3, 3)) * shares

    def standard(name: str, *shape: int) -> Array:
        return sample(f"{name}_std", dist.Normal().expand(shape))

    def paths(unit: str, long: Array, short: Array) -> Array:
        cov = 1e-6 * np.eye(years)
        for term, weight, scale in (("long", long, 8.0), ("short", short, 3.0)):
            length = sample(f"length_GP_{unit}_{term}", dist.Weibull(scale, 30.0))
            cov = cov + weight * jnp.exp(-0.5 / length**2 * squares)
        values = jnp.linalg.cholesky(cov) @ standard(f"GP_{unit}", years, d[f"N_{unit}s"])
        return values[d["year_ind"] - 1, d[f"{unit}_ind"] - 1]

    sd = jnp.sqrt(variance)
    year = sd[0] * standard("year", d["N_years_obs"])
    region = sd[1] * standard("region", d["N_regions"])
    state = sd[1 + d["state_region_ind"]] * standard("state", d["N_states"])
    mean = sample("mu", dist.Normal(0.5, 0.5)) + year[d["year_ind"] - 1]
    mean += region[d["region_ind"] - 1] + state[d["state_ind"] - 1]
    mean += paths("region", variance[12], variance[14])
    mean += paths("state", variance[13], variance[15])
    sample("y", dist.Normal(mean, sd[16]), obs=d["y"])


def covid(d: Data) -> None:
    countries, days, seeded = d["M"], d["T"], d["N0"]
    tau = sample("tau", dist.Exponential(0.03))
    y = sample("y", dist.Exponential(1 / tau).expand([countries]))
    kappa = sample("kappa", dist.HalfNormal(0.5))
    mu = positive("mu", dist.Normal(3.28, kappa), countries)
    phi = sample("phi", dist.HalfNormal(5))
    alpha = sample("alpha_hier", dist.Gamma(0.1667, 1).expand([d["P"]]))
    noise = positive("ifr_noise", dist.Normal(1, 0.1), countries)
    effect = jnp.exp(linear(d["measures"], np.log(1.05) / 6 - alpha))
    reproduction = mu * effect.reshape(days, countries)

    # All countries advance together, a day at a time.
    def advance(
        state: tuple[Array, Array], inputs: tuple[Array, Array, Array]
    ) -> tuple[tuple[Array, Array], None]:
        (infections, susceptible), (t, weights, rate) = state, inputs
        today = susceptible * rate * (weights @ infections)
        return (infections.at[t].set(today), susceptible - today / d["pop"]), None

    (infections, _), _ = lax.scan(
        advance,
        (jnp.zeros((days, countries)).at[:seeded].set(y), 1 - seeded * y / d["pop"]),
        (np.arange(seeded, days), d["infectivity"][seeded:], reproduction[seeded:]),
    )
    day = np.arange(1, days + 1)
    counted = (d["EpidemicStart"][:, None] <= day) & (day <= d["N"][:, None])
    expected = noise[:, None] * jnp.einsum("mts,sm->mt", d["fatality"], infections)
    deaths = d["daily_deaths"][counted]
    sample("deaths", dist.NegativeBinomial2(expected[counted], phi), obs=deaths)


def kronecker_gp(d: Data) -> None:
    squares = np.subtract.outer(d["x1"], d["x1"]) ** 2
    variance = sample("var1", dist.LogNormal())
    bandwidth = sample("bw1", dist.HalfCauchy(2.5))
    lower = sample("L", dist.LKJCholesky(d["n2"], 2.0))
    noise = flat("sigma1", constraints.greater_than(1e-5))
    factor("sigma1_prior", dist.LogNormal().log_prob(noise))
    kernel = variance * jnp.exp(-bandwidth * squares) + 1e-5 * np.eye(d["n1"])
    # In the eigenvectors of the two factors, the entries of y are independent.
    (a, u), (b, v) = jnp.linalg.eigh(lower @ lower.T), jnp.linalg.eigh(kernel)
    spread = jnp.outer(a, b) + noise
    factor("y", -0.5 * ((u.T @ d["y"] @ v) ** 2 / spread + jnp.log(spread)).sum())
