"""Distributions of counts and categories."""

from __future__ import annotations

import math
import random
from types import SimpleNamespace

import numpy as np
from mpmath import mp, mpf
from scipy import stats as st

import generate as core
from generate import INF, Corners, Real, Row, Tails, Value, lchoose, lgamma

from .family import Family


def ordered_probit_logp(x: Real, eta: Real, cutpoints: Value) -> Real:
    lo, hi = (edge - eta for edge in [mp.ninf, *cutpoints, mp.inf][int(x) : int(x) + 2])
    if lo > -hi:
        lo, hi = -hi, -lo
    return mp.log(core.normal_cdf(hi) - core.normal_cdf(lo))


class Ordered(Family):
    def probabilities(self, row: Row) -> Tails:
        eta, cutpoints, x = row
        edges = [mp.ninf, *cutpoints, mp.inf]
        return core.normal_tails(edges[min(max(int(x) + 1, 0), len(edges) - 1)] - eta)


def hypergeometric_span(total: Real, k: Real, n: Real) -> tuple[Real, Real]:
    return max(0, n + k - total), min(k, n)


def hypergeometric_logp(x: Real, total: Real, k: Real, n: Real) -> Real:
    return lchoose(k, x) + lchoose(total - k, n - x) - lchoose(total, n)


def hypergeometric_tails(x: Real, total: Real, k: Real, n: Real) -> Tails:
    """Add up the masses that lead away from the mean, one by one."""
    is_upper = x + 0.5 >= k * n / total
    first = x + 1 if is_upper else x
    term = near = mp.exp(hypergeometric_logp(first, total, k, n))
    at, total, k, n = int(first), int(total), int(k), int(n)
    while term > near * 1e-30:
        if is_upper:
            term = term * ((k - at) * (n - at)) / ((at + 1) * (total - k - n + at + 1))
        else:
            term = term * (at * (total - k - n + at)) / ((k - at + 1) * (n - at + 1))
        near, at = near + term, at + (1 if is_upper else -1)
    return (1 - near, near) if is_upper else (near, 1 - near)


def hypergeometric_scipy(total: int, k: int, n: int) -> SimpleNamespace:
    if total < 10_000:
        return st.hypergeom(total, k, n)
    variance = n * (k / total) * (1 - k / total) * (1 - n / total)
    return SimpleNamespace(ppf=lambda q: max(st.norm(n * k / total, variance**0.5).ppf(q), 0))


def urn(rng: random.Random) -> Row:
    total = rng.randint(20, 90)
    return total, rng.randint(5, total - 5), rng.randint(5, total - 5)


def discrete_weibull_logp(x: Real, q: Real, beta: Real) -> Real:
    step = (x + 1) ** beta - x**beta
    return x**beta * mp.log(q) + mp.log(-mp.expm1(step * mp.log(q)))


def dirichlet_multinomial_logp(x: Value, n: Real, a: Value) -> Real:
    if min(x) < 0 or sum(x) != n:
        return mp.ninf
    terms = (lgamma(ai + xi) - lgamma(ai) - lgamma(xi + 1) for ai, xi in zip(a, x, strict=True))
    return lgamma(n + 1) + lgamma(mp.fsum(a)) - lgamma(mp.fsum(a) + n) + mp.fsum(terms)


def families(c: Corners) -> list[Family]:
    cuts, quarter, shares = [-1, 0.5, 2], c.big // 4, [c.u, 2, c.p]
    urns = [(c.big, c.big // 2, c.big // 2), (200_000, 100_000, 100_000), (100_000, 50_000, 50_000)]
    return [
        Ordered(
            "OrderedProbit",
            "eta:real cutpoints:increasing",
            ordered_probit_logp,
            lambda eta, cut: core.finite_scipy(np.diff(st.norm.cdf([-INF, *cut, INF], eta))),
            lambda pm, eta, cut: pm.OrderedProbit.dist(eta, cut),
            kind="discrete",
            span=lambda _, cut: (0, len(cut)),
            start=lambda eta, cut: max(
                range(len(cut) + 1), key=lambda k: ordered_probit_logp(mpf(k), eta, cut)
            ),
            extreme=[
                *((eta, cuts, k) for eta in (c.logit, -c.logit) for k in (0, 1, 3)),
                (c.z, cuts, 1),
                (-c.mid, cuts, 2),
                *((c.u, [0, width], 1) for width in (c.small, 0.39 * c.slight, 0.41 * c.slight)),
                (c.z, [0, c.small], 1),
            ],
            boundary=[(c.u, [1], 0)],
            invalid=[(0, [1, -1], 0)],
            awkward=[(3, cuts), (0, [-c.logit, 0, c.slight, c.logit])],
        ),
        Family(
            "HyperGeometric",
            "total:count k:count n:count",
            hypergeometric_logp,
            hypergeometric_scipy,
            lambda pm, total, k, n: pm.HyperGeometric.dist(total, k, n),
            kind="discrete",
            span=hypergeometric_span,
            tails=hypergeometric_tails,
            consistent=lambda total, k, n: max(k, n) <= total,
            draw_args=urn,
            start=lambda total, k, n: (n + 1) * (k + 1) // (total + 2),
            extreme=[
                *(
                    (*args, args[0] // 4 + int(z * math.sqrt(args[0]) / 4))
                    for args in urns
                    for z in (0, -c.u, 4, c.z)
                ),
                (c.big, quarter, quarter // 3, quarter // 12 + 9000),
                (c.big, quarter, quarter, 0),
                (c.big, quarter, quarter, quarter - 1),
                *((int(c.huge), c.n, c.big, x) for x in (0, 1, c.n - 1)),
                (int(c.huge), int(c.huge) - 1, 1, 0),
                (int(c.huge), c.big, 100_000, 140),
            ],
            boundary=[
                (0, 0, 0, 0),
                (c.n, c.n, 3, 3),
                (c.n, 0, 3, 0),
                (c.n, 4, c.n, 4),
                (2, 1, 1, 0),
            ],
            invalid=[(5, 6, 2, 1), (5, 2, 6, 1)],
            awkward=[(4_000_000, 1_000_000, 2_000_000), (c.big, 3, quarter), (c.n, c.n - 1, 1)],
        ),
        Family(
            "DiscreteWeibull",
            "q:probability beta:positive",
            discrete_weibull_logp,
            None,
            lambda pm, q, beta: pm.DiscreteWeibull.dist(q, beta),
            kind="discrete",
            span=core.positive_line,
            tails=lambda x, q, beta: core.hazard_tails(-((x + 1) ** beta) * mp.log(q)),
            consistent=lambda q, _: 0 < q < 1,
            draw_args=lambda r: (round(r.uniform(0.7, 0.98), 3), round(r.uniform(0.6, 2), 3)),
            start=lambda q, beta: mp.floor(max((-mp.ln2 / mp.log(q)) ** (1 / beta) - 1, 0)),
            extreme=[
                (c.tiny, c.u, 0),
                (c.tiny, c.u, c.n),
                (1 - c.small, c.u, 0),
                (1 - c.small, c.u, c.n),
                (c.p, c.small, c.n),
                (c.p, c.p, c.big),
                (c.p, c.u, c.big),
                (c.p, c.z, 1),
            ],
            invalid=[(0, 1, 0), (1, 1, 0)],
            awkward=[(1 - 1 / c.mega, 2), (0.5, c.p), (c.slight, 3)],
        ),
        Family(
            "DirichletMultinomial",
            "n:count a:positives",
            dirichlet_multinomial_logp,
            lambda n, a: st.dirichlet_multinomial(a, n),
            lambda pm, n, a: pm.DirichletMultinomial.dist(n, a),
            kind="counts",
            draw_x=core.draw_counts,
            extreme=[
                (c.big, shares, [quarter, quarter, c.big - 2 * quarter]),
                (c.big, shares, [c.big, 0, 0]),
                (c.big, [c.huge] * 2, [2 * quarter + 9000, c.big - 2 * quarter - 9000]),
                (c.n, [c.huge, c.huge, 2 * c.huge], [0, 3, c.n - 3]),
                (c.n, [c.small] * 3, [0, 0, c.n]),
                (c.n, [c.tiny, 1, 2], [1, 0, c.n - 1]),
                (1000, [c.small, 1, 2], [0, 400, 600]),
            ],
            boundary=[(0, shares, [0, 0, 0]), (0, [c.huge, 1], [0, 0])],
            outside=[(c.n, shares, [1, 1, 1]), (c.n, shares, [-1, 1, c.n])],
            invalid=[(2, [0, 1], [1, 1]), (2, [-1, 2], [1, 1])],
        ),
    ]
