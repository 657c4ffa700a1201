"""Prints the reference values in ppl-math/src/special/reference.txt."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product

import mpmath as mp

Real = mp.mpf
Function = Callable[..., Real]


def rows(name: str, function: Function, points: Iterable[tuple[float, ...]]) -> None:
    """Print a line for each point: the name, the arguments and the value."""
    for point in points:
        print(name, *map(repr, point), repr(float(function(*map(Real, point)))))


def slope(function: Function, place: int, *, by_log: bool = False) -> Function:
    """Differentiate in one argument, or in its logarithm, by a central difference."""

    def derivative(*point: Real) -> Real:
        step = Real(10) ** -25
        up, down = list(point), list(point)
        up[place] *= 1 + step
        down[place] *= 1 - step
        return (function(*up) - function(*down)) / (2 * step) / (1 if by_log else point[place])

    return derivative


def ln_gamma_tail(a: Real, y: Real, side: Real) -> Real:
    """The log mass below y if side is negative, and above it if positive."""
    upper = y > a
    mass = mp.gammainc(a, y, regularized=True) if upper else mp.gammainc(a, 0, y, regularized=True)
    return mp.log(mass) if upper == (side > 0) else mp.log1p(-mass)


def ln_beta_tail(a: Real, b: Real, odds: Real) -> Real:
    """The log mass below the point with these odds."""
    flip = odds > (a + 1) / (b + 1)
    if flip:
        a, b, odds = b, a, 1 / odds
    x = odds / (1 + odds)
    series = mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)
    mass = x**a * (1 - x) ** b / (a * mp.beta(a, b)) * series
    return mp.log1p(-mass) if flip else mp.log(mass)


def log_ndtr(z: Real) -> Real:
    """The log of the standard normal CDF."""
    return mp.log(mp.ncdf(z)) if z < 0 else mp.log1p(-mp.ncdf(-z))


def ln_mills(z: Real) -> Real:
    """The log of Mills' ratio."""
    return log_ndtr(-z) - mp.log(mp.npdf(z))


def ln_scaled_i0(x: Real) -> Real:
    """The log of the exponentially scaled Bessel function."""
    return mp.log(mp.besseli(0, x)) - x


def main() -> None:
    """Cover each side of every switch between formulas."""
    mp.mp.dps = 80
    sizes = [1e-12, 0.3, 1.0, 2.5, 7.9, 8.0, 31.0, 190.0, 1e4, 1e15]
    positive = [(x,) for x in sizes]
    signed = [*positive, (1e-305,), (1e305,), (-0.3,), (-7.6,)]
    rows("lgamma", lambda x: mp.loggamma(x).real, signed)
    rows("digamma", mp.digamma, signed)
    rows("trigamma", partial(mp.psi, 1), [*positive, (-0.3,)])
    rows("lgamma_rest", lambda x: mp.loggamma(x) - x * mp.log(x) + x, positive)
    rows("digamma_rest", lambda x: mp.digamma(x) - mp.log(x), positive)
    pairs = list(product([1e-12, 0.5, 7.0, 150.0, 1e12], repeat=2))
    rows("lbeta", lambda a, b: mp.log(mp.beta(a, b)), pairs)
    rows("digamma_step", lambda a, b: mp.digamma(a + b) - mp.digamma(a), pairs)
    pairs += [(1e9, 1e9 + 1), (100.0, 121.0), (100.0, 123.0), (1e-200, 1e200)]
    rows("ln_ratio", lambda a, b: mp.log(a / b), pairs)
    rows("deviance", lambda a, b: a * mp.log(a / b) - a + b, pairs)
    small = [(sign * x,) for sign in (-1, 1) for x in (1e-20, 0.01, 0.39, 0.41, 0.7, 40.0)]
    rows("exp_m1", mp.expm1, small)
    rows("exp_m1_mx", lambda x: mp.expm1(x) - x, small)
    rows("log1m_exp", lambda x: mp.log(-mp.expm1(x)), small[:6])
    scores = [-1e8, -30.1, -29.9, -6.1, -5.9, -1.0, 0.0, 0.5, 5.9, 6.1, 30.0]
    rows("log_ndtr", log_ndtr, product(scores))
    rows("log_ndtr_slope", lambda z: mp.npdf(z) / mp.ncdf(z), product(scores))
    drops = product([-5.0, -0.5, 1.0, 5.9, 1e4], [1e-9, 0.019, 0.021, 0.11, 3.0])
    rows("mills_drop", lambda z, step: ln_mills(z) - ln_mills(z + step), drops)
    kappas = [*positive, (24.9,), (25.0,)]
    rows("ln_scaled_bessel_i0", ln_scaled_i0, kappas)
    rows("ln_scaled_bessel_i0_slope", slope(ln_scaled_i0, 0), kappas)

    shapes = [1e-9, 0.7, 3.0, 99.0, 100.0, 2500.5]
    gamma = [
        (a, y, side)
        for a in shapes
        for y in (1e-3, 0.9 * a, a + 0.99, a + 1.01, 3 * a + 20)
        for side in (-1.0, 1.0)
    ]
    rows("ln_gamma_tail", ln_gamma_tail, gamma)
    rows("ln_gamma_tail_by_shape", slope(ln_gamma_tail, 0), gamma)
    rows("ln_gamma_tail_by_ln", slope(ln_gamma_tail, 1, by_log=True), gamma)
    beta = [
        (a, b, times * (a + 1) / (b + 1))
        for a, b in product([1e-9, 0.7, 3.0, 99.0, 100.0, 2500.5], repeat=2)
        for times in (0.02, 0.99, 1.3)
    ]
    rows("ln_beta_tail", ln_beta_tail, beta)
    rows("ln_beta_tail_by_a", slope(ln_beta_tail, 0), beta)
    rows("ln_beta_tail_by_b", slope(ln_beta_tail, 1), beta)
    rows("ln_beta_tail_by_ln", slope(ln_beta_tail, 2, by_log=True), beta)


if __name__ == "__main__":
    main()
