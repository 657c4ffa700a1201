"""Point masses at zero, and a mixture of different families."""

from __future__ import annotations

from typing import Any

from mpmath import mp, mpf

import generate as core
from generate import INF, Corners, Dist, Real, Tails

from .family import Family


def with_zeros(base: Dist, *, hurdle: bool, pymc: str | None = None, **points: Any) -> Family:
    """Give `base` the weight psi, and zero the rest. A hurdle first takes zero out of `base`."""
    is_discrete = base.kind == "discrete"

    def at_zero(*args: Real) -> Real:
        return mp.exp(base.logp(mpf(0), *args)) if is_discrete else mpf(0)

    def kept(*args: Real) -> Real:
        return -mp.expm1(base.logp(mpf(0), *args)) if hurdle and is_discrete else mpf(1)

    def logp(x: Real, psi: Real, *args: Real) -> Real:
        if x == 0:
            return mp.log(1 - psi + (0 if hurdle else psi * at_zero(*args)))
        return mp.log(psi / kept(*args)) + base.log_density([*args, x])

    def tails(x: Real, psi: Real, *args: Real) -> Tails:
        lower, upper = (psi * tail / kept(*args) for tail in base.probabilities([*args, x]))
        if x < 0:
            return lower, 1 - psi + upper
        if hurdle and is_discrete:
            lower = 0 if x == 0 else lower - psi * at_zero(*args) / kept(*args)
        return 1 - psi + lower, upper

    return Family(
        ("Hurdle" if hurdle else "ZeroInflated") + base.name,
        "psi:probability " + base.signature,
        logp,
        None,
        pymc and (lambda pm, *args: getattr(pm, pymc).dist(*args)),
        kind="discrete" if is_discrete else "atoms",
        span=lambda _, *args: base.span(*args),
        tails=tails,
        draw_x=lambda rng, _, __, *args: rng.choice([1, 2, 5] if is_discrete else [0.4, 1.3, 2.9]),
        **points,
    )


def normal_or_gamma(normal: Dist, gamma: Dist, c: Corners) -> Family:
    def logp(x: Real, w: Real, mu: Real, sigma: Real, shape: Real, rate: Real) -> Real:
        first, second = normal.log_density([mu, sigma, x]), gamma.log_density([shape, rate, x])
        return mp.log(w * mp.exp(first) + (1 - w) * mp.exp(second))

    def tails(x: Real, w: Real, mu: Real, sigma: Real, shape: Real, rate: Real) -> Tails:
        first, second = normal.probabilities([mu, sigma, x]), gamma.probabilities([shape, rate, x])
        return w * first[0] + (1 - w) * second[0], w * first[1] + (1 - w) * second[1]

    def with_pymc(pm: Any, w: Any, mu: Any, sigma: Any, shape: Any, rate: Any) -> Any:
        return pm.Mixture.dist([w, 1 - w], [pm.Normal.dist(mu, sigma), pm.Gamma.dist(shape, rate)])

    return Family(
        "MixtureNormalGamma",
        "w:probability mu:real sigma:positive shape:positive rate:positive",
        logp,
        None,
        with_pymc,
        span=lambda *_: (-INF, INF),
        tails=tails,
        draw_x=lambda rng, *_: core.draw_real(rng),
        start=lambda w, mu, _, shape, rate: mu if w >= 0.5 else shape / rate,
        extreme=[
            *((c.p, 0, 1, 2, 1, x) for x in (-c.z, c.tiny, c.z, c.logit)),
            (c.tiny, 0, 1, 2, 1, -c.u),
            (1 - c.small, 0, 1, 2, 1, c.mid),
        ],
        awkward=[(c.slight, -c.z, 1, c.p, 1)],
    )


def families(c: Corners) -> list[Family]:
    plain = core.real_line_family(c) + core.positive_family(c) + core.discrete_family(c)
    bases = {base.name: base for base in plain}
    weights = (c.tiny, c.p, 1 - c.small)
    return [
        with_zeros(
            bases["NegativeBinomial"],
            hurdle=False,
            pymc="ZeroInflatedNegativeBinomial",
            extreme=[
                *((psi, c.u, 2, x) for psi in weights for x in (0, c.n)),
                (c.p, c.mega, c.logit, 0),
                (c.p, c.small, 2, 0),
                (c.p, c.u, 2, 2000),
            ],
            boundary=[(psi, c.u, 2, x) for psi in (0, 1) for x in (0, 2)],
            awkward=[(1, c.u, 2), (c.slight, c.z, c.p)],
        ),
        with_zeros(
            bases["Normal"],
            hurdle=False,
            extreme=[(psi, 0, 1, x) for psi in weights for x in (-c.z, c.mid)],
            boundary=[(psi, c.u, 2, x) for psi in (0, c.p, 1) for x in (0, -1)],
            awkward=[(0.9, 0, 1)],
        ),
        with_zeros(
            bases["NegativeBinomial"],
            hurdle=True,
            pymc="HurdleNegativeBinomial",
            extreme=[
                *((psi, c.u, 2, x) for psi in weights for x in (0, c.n)),
                *((c.p, mu, 2, x) for mu in (c.small, c.slight / 9, c.mega) for x in (1, 2)),
                (c.p, c.u, c.slight / 100, 3),
            ],
            boundary=[(psi, c.u, 2, x) for psi in (0, 1) for x in (0, 2)] + [(1, c.z, c.z, 1)],
            awkward=[(0.9, c.small, 2), (1, c.u, c.slight / 100), (0.9, c.z, 3)],
        ),
        with_zeros(
            bases["Gamma"],
            hurdle=True,
            pymc="HurdleGamma",
            start=lambda psi, shape, rate: 0 if psi < 0.5 else shape / rate,
            extreme=[(psi, 2, 1, x) for psi in weights for x in (c.tiny, c.logit)],
            boundary=[(psi, shape, 1, 0) for psi in (0, c.p, 1) for shape in (c.p, 2)],
            awkward=[(0.9, c.p, 1)],
        ),
        normal_or_gamma(bases["Normal"], bases["Gamma"], c),
    ]
