"""Continuous distributions of one number."""

from __future__ import annotations

import random
from types import SimpleNamespace

from mpmath import mp, mpf
from scipy import special
from scipy import stats as st

import generate as core
from generate import INF, Corners, Real, Row, Tails, positive_line, xlog

from .family import Family


def ex_gaussian_delayed(x: Real, mu: Real, sigma: Real, nu: Real) -> Real:
    """Return the chance that the normal part is below x and the sum is not."""
    z, s = (x - mu) / sigma, sigma / nu
    return mp.exp(s * s / 2 - s * z) * core.normal_cdf(z - s)


def ex_gaussian_tails(x: Real, mu: Real, sigma: Real, nu: Real) -> Tails:
    with mp.extradps(60):
        lower, upper = core.normal_tails((x - mu) / sigma)
        delayed = ex_gaussian_delayed(x, mu, sigma, nu)
        return lower - delayed, upper + delayed


def asymmetric_laplace_tails(x: Real, kappa: Real, mu: Real, b: Real) -> Tails:
    if x < mu:
        lower = kappa**2 / (1 + kappa**2) * mp.exp(b * (x - mu) / kappa)
        return lower, 1 - lower
    upper = mp.exp(-b * (x - mu) * kappa) / (1 + kappa**2)
    return 1 - upper, upper


def skew_shares(z: Real, total: Real) -> Tails:
    root = mp.sqrt(total + z * z)
    lesser = total / (2 * root * (root + abs(z)))
    return core.symmetric_tails(z, lesser)


def skew_student_logp(x: Real, a: Real, b: Real, mu: Real, sigma: Real) -> Real:
    p, q = skew_shares((x - mu) / sigma, a + b)
    kernel = (a + 0.5) * mp.log(2 * p) + (b + 0.5) * mp.log(2 * q)
    return kernel - (a + b - 1) * mp.ln2 - core.lbeta(a, b) - mp.log(sigma * mp.sqrt(a + b))


def skew_student_start(a: Real, b: Real, mu: Real, _sigma: Real) -> Real | None:
    return mu if mp.log(a / b) ** 2 < 4 / a + 4 / b else None


def skewed(c: Corners) -> list[Family]:
    return [
        Family(
            "ExGaussian",
            "mu:real sigma:positive nu:positive",
            lambda x, mu, sigma, nu: mp.log(ex_gaussian_delayed(x, mu, sigma, nu) / nu),
            lambda mu, sigma, nu: st.exponnorm(nu / sigma, mu, sigma),
            lambda pm, mu, sigma, nu: pm.ExGaussian.dist(mu, sigma, nu=nu),
            tails=ex_gaussian_tails,
            start=lambda mu, _, nu: mu + nu,
            extreme=[
                *((0, 1, 1, x) for x in (-c.z, -c.mid, c.z, c.logit)),
                *((0, 1, nu, c.u) for nu in (c.small, c.slight, 1 / 31, 1 / 32, c.huge)),
                (0, 1, c.small, -c.z),
                (0, 1, c.slight, c.logit),
                *((0, sigma, 1, c.u) for sigma in (c.small, 0.7 * c.small)),
                (0, c.tiny, c.tiny, c.u * c.tiny),
                (0, c.vast, c.vast, -c.u * c.vast),
            ],
            awkward=[(0, 1, c.small), (c.mega, c.slight, c.z)],
        ),
        Family(
            "AsymmetricLaplace",
            "kappa:positive mu:real b:positive",
            lambda x, k, mu, b: mp.log(b / (k + 1 / k)) - b * max((x - mu) * k, (mu - x) / k),
            lambda k, mu, b: st.laplace_asymmetric(k, mu, 1 / b),
            lambda pm, k, mu, b: pm.AsymmetricLaplace.dist(k, mu, b),
            tails=asymmetric_laplace_tails,
            start=lambda k, mu, b: mu - (k - 1 / k) / b,
            extreme=[
                *((c.u, 0, 1, x) for x in (c.logit, -2 * c.logit)),
                *((k, 0, 1, x) for k in (c.small, c.huge) for x in (c.u, -c.u)),
                (c.u, 0, c.vast, c.u / c.vast),
                (c.u, 0, c.tiny, -c.u / c.tiny),
            ],
            boundary=[(c.u, 1, 2, 1)],
            awkward=[(c.slight, 0, 1), (c.mega, 0, c.slight)],
        ),
        Family(
            "SkewStudentT",
            "a:positive b:positive mu:real sigma:positive",
            skew_student_logp,
            st.jf_skew_t,
            lambda pm, a, b, mu, sigma: pm.SkewStudentT.dist(a, b, mu=mu, sigma=sigma),
            tails=lambda x, a, b, mu, s: core.beta_tails(a, b, *skew_shares((x - mu) / s, a + b)),
            start=skew_student_start,
            extreme=[
                (c.huge, c.huge, 0, 1, c.u),
                (c.mega, c.mega, 0, 1, -c.z),
                (c.mega, 2, 0, 1, c.mega / 3),
                (c.logit, c.logit / 2, 0, 1, c.mid),
                (c.logit, c.u, 0, 1, -c.mega),
                (c.small, c.u, 0, 1, c.u),
                (3, c.u, 0, 1, -c.vast),
                (3, c.u, 0, 1, c.huge),
                (3, c.u, 0, c.tiny, c.u * c.tiny),
            ],
            boundary=[(c.u, 2, 1, 2, 1)],
            awkward=[(10 * c.slight, 3, 0, 1), (c.mega, c.mega, 0, 1)],
        ),
    ]


def triangular_logp(x: Real, lo: Real, hi: Real, c: Real) -> Real:
    height = (x - lo) / (c - lo) if x < c or c == hi else (hi - x) / (hi - c)
    return mp.log(2 * height / (hi - lo))


def triangular_tails(x: Real, lo: Real, hi: Real, c: Real) -> Tails:
    with mp.extraprec(mp.prec):
        if x < c:
            lower = (x - lo) ** 2 / ((hi - lo) * (c - lo))
            return lower, 1 - lower
        upper = (hi - x) ** 2 / ((hi - lo) * (hi - c))
        return 1 - upper, upper


def triangle(rng: random.Random) -> Row:
    lo, hi = core.ordered_pair(core.draw_real, rng)
    return lo, hi, round(rng.uniform(lo, hi), 3)


def logit(x: Real) -> Real:
    return mp.log(x) - mp.log1p(-x)


def logit_normal_logp(x: Real, mu: Real, sigma: Real) -> Real:
    return core.normal_logp(logit(x), mu, sigma) - mp.log(x * (1 - x)) if 0 < x < 1 else mp.ninf


def logit_normal_scipy(mu: float, sigma: float) -> SimpleNamespace:
    return st.johnsonsb(-mu / sigma, 1 / sigma)


def bounded(c: Corners) -> list[Family]:
    return [
        Family(
            "Triangular",
            "lo:real hi:real c:real",
            triangular_logp,
            lambda lo, hi, peak: st.triang((peak - lo) / (hi - lo), lo, hi - lo),
            lambda pm, lo, hi, peak: pm.Triangular.dist(lo, hi, peak),
            span=lambda lo, hi, _: (lo, hi),
            tails=triangular_tails,
            consistent=lambda lo, hi, peak: lo <= peak <= hi and lo < hi,
            draw_args=triangle,
            start=lambda lo, hi, peak: (lo + hi + peak) / 3,
            extreme=[
                (0, 1, c.p, c.tiny),
                (-1, 0, -c.p, -c.small),
                (0, 1, c.small, 3 * c.small),
                (0, 4 * c.tiny, c.tiny, c.u * c.tiny),
                (-c.vast, c.vast, c.p * c.vast, -c.p * c.vast),
            ],
            boundary=[(0, 2, c.u, x) for x in (0, c.u, 2)] + [(0, 2, 0, c.u), (0, 2, 2, c.u)],
            invalid=[(0, 1, 2, 0.5), (0, 1, -1, 0.5), (1, 1, 1, 1)],
            awkward=[(0, 1, 0), (0, 1, 1), (c.mega, c.mega + 1, c.mega + c.p)],
        ),
        Family(
            "Kumaraswamy",
            "a:positive b:positive",
            lambda x, a, b: mp.log(a * b) + xlog(a - 1, x) + core.xlog1m(b - 1, x**a),
            None,
            lambda pm, a, b: pm.Kumaraswamy.dist(a, b),
            span=lambda *_: (0, 1),
            tails=lambda x, a, b: core.hazard_tails(-b * mp.log1p(-(x**a))),
            start=lambda a, b: b * mp.exp(core.lbeta(1 + 1 / a, b)),
            extreme=[
                (3, c.u, c.tiny),
                (c.u, 3, 1 - c.small),
                (c.small, c.u, c.p),
                (c.u, c.small, c.p),
                (c.mega, c.u, 1 - 1 / c.mega),
                (2, c.huge, 1e-6),
                (c.logit, c.vast, 0.5),
            ],
            boundary=[(c.u, 2, 0), (2, c.u, 1), (1, c.u, 0), (c.u, 1, 1)],
            awkward=[(c.p, c.p), (c.logit, c.mega)],
        ),
        Family(
            "LogitNormal",
            "mu:real sigma:positive",
            logit_normal_logp,
            logit_normal_scipy,
            lambda pm, mu, sigma: pm.LogitNormal.dist(mu, sigma),
            span=lambda *_: (0, 1),
            tails=lambda x, mu, sigma: core.normal_tails((logit(x) - mu) / sigma),
            start=lambda mu, _: core.sigmoid(mu),
            extreme=[
                (0, 1, c.tiny),
                (0, 1, 1 - c.small),
                (c.u, c.vast, c.p),
                (-c.z, c.slight, special.expit(c.slight - c.z)),
            ],
            boundary=[(0, 1, 0), (0, 1, 1)],
            awkward=[(-c.z, 3), (0, c.mid)],
        ),
    ]


def hazard_scale(x: Real, mu: Real, sigma: Real, xi: Real) -> Real:
    """Return x on the scale where the maximum is Gumbel and the excess exponential."""
    z = (x - mu) / sigma
    return mp.log1p(max(xi * z, -1)) / xi if xi else z


def from_hazard_scale(h: Real, mu: Real, sigma: Real, xi: Real) -> Real:
    return mu + sigma * (mp.expm1(xi * h) / xi if xi else h)


def excess_logp(x: Real, mu: Real, sigma: Real, xi: Real) -> Real:
    return -mp.log(sigma) - (0 if xi == -1 else (1 + xi) * hazard_scale(x, mu, sigma, xi))


def maximum_logp(x: Real, *args: Real) -> Real:
    h = hazard_scale(x, *args)
    return mp.ninf if h == mp.ninf else excess_logp(x, *args) - mp.exp(-h)


def extreme_span(mu: Real, sigma: Real, xi: Real) -> tuple[Real, Real]:
    return (mu - sigma / xi if xi > 0 else -INF), (mu - sigma / xi if xi < 0 else INF)


def extreme_args(rng: random.Random) -> Row:
    return core.draw_real(rng), core.draw_positive(rng), round(rng.uniform(-0.8, 0.8), 3)


def extremes(c: Corners) -> list[Family]:
    shapes = (0, c.tiny, c.small, -c.small, 0.99 * c.slight / c.u, 1.01 * c.slight / c.u)
    shared = [
        *((0, 1, xi, c.u) for xi in shapes),
        (0, 1, 0, c.logit),
        (0, 1, c.p, c.vast),
        (0, 1, c.z, c.u),
        (0, 1, -0.5, 2 - 1 / c.mega),
        (0, c.tiny, c.p, c.u * c.tiny),
        (0, c.vast, -c.p, c.u * c.vast),
    ]
    awkward = [(0, 1, 0), (0, 1, c.small), (0, 1, 5), (c.mega, 1, -c.u)]
    return [
        Family(
            "GeneralizedExtremeValue",
            "mu:real sigma:positive xi:real",
            maximum_logp,
            lambda mu, sigma, xi: st.genextreme(-xi, mu, sigma),
            None,
            span=extreme_span,
            tails=lambda *row: core.hazard_tails(mp.exp(-hazard_scale(*row)))[::-1],
            draw_args=extreme_args,
            start=lambda *args: from_hazard_scale(-mp.log(mp.ln2), *args),
            extreme=[*shared, (0, 1, 0, -c.z), (0, 1, 0.5, c.slight - 2), (0, 1, -c.p, -c.mega)],
            boundary=[(0, 1, 0.5, -2), (0, 1, -0.5, 2), (1, 2, c.p, 1)],
            outside=[(0, 1, 0.5, -3), (0, 1, -0.5, 3)],
            awkward=awkward,
        ),
        Family(
            "GeneralizedPareto",
            "mu:real sigma:positive xi:real",
            excess_logp,
            lambda mu, sigma, xi: st.genpareto(xi, mu, sigma),
            None,
            span=lambda mu, sigma, xi: (mu, extreme_span(mu, sigma, xi)[1]),
            tails=lambda *row: core.hazard_tails(hazard_scale(*row)),
            draw_args=extreme_args,
            start=lambda *args: from_hazard_scale(mp.ln2, *args),
            extreme=[*shared, (0, 1, c.p, c.tiny), (0, 2, -1, c.u)],
            boundary=[(1, 2, c.p, 1), (0, 1, -0.5, 2)],
            outside=[(0, 1, -0.5, 3)],
            awkward=awkward,
        ),
    ]


def rice_logp(x: Real, nu: Real, sigma: Real) -> Real:
    z, b = x / sigma, nu / sigma
    return mp.log(z / sigma * mp.besseli(0, z * b)) - (z * z + b * b) / 2


def rice_tails(x: Real, nu: Real, sigma: Real) -> Tails:
    """Sum Marcum's series of Bessel functions, or integrate where that is long."""
    z, b = x / sigma, nu / sigma
    if b == 0:
        return core.hazard_tails(z * z / 2)
    if z * b > 1e4:
        return core.peak_tails(lambda t: rice_logp(t, b, mpf(1)), z, b, 1, z - b, INF)
    # Miller's method: the recurrence runs down from an order where the terms are negligible.
    is_lower = z < mp.hypot(b, 1)
    ratio, later, total = (z / b if is_lower else b / z), mpf(0), mpf(0)
    for order in range(int(30 * mp.sqrt(z * b)) + 120, 0, -1):
        later = 1 / (2 * order / (z * b) + later)
        total = ratio * later * (1 + total)
    near = (total if is_lower else 1 + total) * mp.exp(rice_logp(z, b, mpf(1))) / z
    return (near, 1 - near) if is_lower else (1 - near, near)


def log_logistic_logp(x: Real, alpha: Real, beta: Real) -> Real:
    return mp.log(beta / alpha) + xlog(beta - 1, x / alpha) - 2 * mp.log1p((x / alpha) ** beta)


def positive(c: Corners) -> list[Family]:
    return [
        Family(
            "Rice",
            "nu:nonnegative sigma:positive",
            rice_logp,
            lambda nu, sigma: st.rice(nu / sigma, scale=sigma),
            lambda pm, nu, sigma: pm.Rice.dist(nu, sigma),
            span=positive_line,
            tails=rice_tails,
            start=max,
            extreme=[
                *((c.u, 1, x) for x in (c.tiny, c.mid, c.z)),
                *((c.z, 1, x) for x in (c.slight, c.u, c.z - 3, c.z + c.p, c.logit)),
                (c.mid, 1, 0.5 * c.mid),
                (c.small, 1, c.u),
                (c.mega, 1, c.mega + c.u),
                (c.mega, 1, c.mega - c.z),
                (c.tiny, c.tiny, c.u * c.tiny),
                (c.vast, c.vast, c.u * c.vast),
            ],
            boundary=[(0, 2, c.u), (c.u, 1, 0)],
            awkward=[(0, 1), (c.z, 1)],
        ),
        Family(
            "LogLogistic",
            "alpha:positive beta:positive",
            log_logistic_logp,
            lambda alpha, beta: st.fisk(beta, scale=alpha),
            None,
            span=positive_line,
            tails=lambda x, a, b: (1 / (1 + (a / x) ** b), 1 / (1 + (x / a) ** b)),
            start=lambda alpha, _: alpha,
            extreme=[
                (1, 3, c.tiny),
                (1, 3, c.vast),
                (1, c.small, c.u),
                (1, c.mega, 1 + 1 / c.mega),
                (c.tiny, 2, c.u * c.tiny),
                (c.vast, 2, c.u * c.vast),
            ],
            boundary=[(c.u, 1, 0), (c.u, 2, 0)],
            awkward=[(1, 5 * c.slight), (c.vast, c.logit)],
        ),
        Family(
            "Gompertz",
            "shape:positive scale:positive",
            lambda x, k, s: mp.log(k / s) + x / s - k * mp.expm1(x / s),
            lambda shape, scale: st.gompertz(shape, scale=scale),
            None,
            span=positive_line,
            tails=lambda x, k, s: core.hazard_tails(k * mp.expm1(x / s)),
            start=lambda k, s: s * mp.log1p(mp.ln2 / k),
            extreme=[
                (c.u, 1, c.tiny),
                (c.u, 1, c.z),
                (c.tiny, 1, c.tiny),
                (c.tiny, 1, 460),
                (c.huge, 1, c.u / c.huge),
                (c.u, c.tiny, c.u * c.tiny),
                (c.u, c.vast, c.u * c.vast),
            ],
            boundary=[(c.u, 2, 0)],
            awkward=[(c.tiny, 1), (c.huge, 1)],
        ),
    ]


def families(c: Corners) -> list[Family]:
    return skewed(c) + bounded(c) + extremes(c) + positive(c)
