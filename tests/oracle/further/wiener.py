"""The first passage of a diffusion.

Neither SciPy nor PyMC has it. Everything here comes from the Fourier series alone, with as many
digits as cancel in it, while ppl takes another series for short times.
"""

from __future__ import annotations

import random

from mpmath import mp

import generate as core
from generate import INF, Corners, Real, Row, Tails

from .family import Family


def reach(alpha: Real, _tau: Real, beta: Real, delta: Real) -> Real:
    """Return the probability of reaching the upper boundary first."""
    rate = -2 * alpha * delta
    return mp.expm1(rate * beta) / mp.expm1(rate) if rate else beta


def lost_digits(x: Real, alpha: Real, tau: Real, _beta: Real, delta: Real) -> int:
    return int(alpha**2 / (x - tau) / 4 + abs(alpha * delta)) + 10


def series(x: Real, alpha: Real, tau: Real, beta: Real, delta: Real, integrals: int) -> Real:
    """Return the density, or with one integral the mass above x."""
    t = x - tau
    count = int(mp.sqrt(mp.dps * alpha**2 / (2 * t))) + 3
    rates = ((k, (delta**2 + (k * mp.pi / alpha) ** 2) / 2) for k in range(1, count))
    terms = (k * mp.sinpi(k * (1 - beta)) * mp.exp(-r * t) / r**integrals for k, r in rates)
    return mp.pi / alpha**2 * mp.exp(delta * alpha * (1 - beta)) * mp.fsum(terms)


def logp(x: Real, *args: Real) -> Real:
    if x <= args[1]:
        return mp.ninf
    with mp.extradps(lost_digits(x, *args)):
        return mp.log(series(x, *args, 0))


def tails(x: Real, *args: Real) -> Tails:
    """Return the tails given that the upper boundary is reached."""
    with mp.extradps(lost_digits(x, *args)):
        upper = series(x, *args, 1) / reach(*args)
        return 1 - upper, upper


def ordinary(rng: random.Random) -> Row:
    alpha, tau, beta = rng.uniform(0.8, 2.5), rng.uniform(0.1, 0.5), rng.uniform(0.2, 0.8)
    return round(alpha, 3), round(tau, 3), round(beta, 3), core.draw_real(rng)


def families(c: Corners) -> list[Family]:
    slight = c.slight / 10
    return [
        Family(
            "Wiener",
            "alpha:positive tau:nonnegative beta:probability delta:real",
            logp,
            None,
            None,
            span=lambda _, tau, *__: (tau, INF),
            tails=tails,
            mass=reach,
            consistent=lambda _, __, beta, ___: 0 < beta < 1,
            draw_args=ordinary,
            extreme=[
                *((1, 0, b, c.u, x) for b in (c.p, 1 - c.p) for x in (slight, 0.399, 0.401)),
                *((1, 0, b, c.u, x) for b in (slight, 1 - slight) for x in (c.p, c.u)),
                *((1, 0, 0.5, d, x) for d in (0, c.small, c.z, -c.z) for x in (c.slight, c.p)),
                (1, 0, c.p, c.z, c.u),
                (1, 0, c.p, c.u, c.logit),
                (1, 0, c.small, c.u, c.u),
                (1e-100, 0, c.p, 1e100, c.p * 1e-200),
                (1e100, 0, c.p, 1e-100, c.u * 1e200),
            ],
            boundary=[(1, c.p, 0.5, 1, c.p)],
            invalid=[(1, 0, 0, 1, 1), (1, 0, 1, 1, 1)],
            awkward=[(1, 0, 0.5, 0), (1, c.p, slight, 1), (2, 0, 0.9, -3), (1, 0, c.p, c.z)],
        )
    ]
