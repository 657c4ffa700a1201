"""Distributions of matrices, and of a vector with a precision matrix."""

from __future__ import annotations

import random
from functools import partial
from types import SimpleNamespace

import numpy as np
from mpmath import mp, mpf
from scipy import stats as st

import generate as core
from generate import Corners, Domain, Real, Value, lgamma

from .family import Family


def draw_pairs(rng: random.Random, k: int, *_: Value) -> Value:
    return [core.draw_vector(rng, 2) for _ in range(k)]


def draw_correlation(rng: random.Random, k: int, _eta: float) -> Value:
    low = np.array(core.unit_rows(core.draw_factor(rng, k)))
    return np.round(low @ low.T, 4).tolist()


core.DOMAINS["pairs"] = Domain(lambda m: all(map(mp.isfinite, core.leaves(m))), draw_pairs)
core.DOMAINS["pair_covariance"] = Domain(
    core.is_covariance, lambda r, _: core.draw_covariance(r, 2)
)
core.DOMAINS["degrees"] = Domain(mp.isfinite, lambda r, k: float(k + r.randint(0, 9)))


def symmetric(matrix: Value) -> Real:
    return (mp.matrix(matrix) + mp.matrix(matrix).T) / 2


def log_det(matrix: Value) -> Real:
    return 2 * mp.fsum(mp.log(row[i]) for i, row in enumerate(core.cholesky(matrix)))


def trace(matrix: Real) -> Real:
    return mp.fsum(matrix[i, i] for i in range(matrix.rows))


def wishart_constant(nu: Real, k: int) -> Real:
    gammas = mp.fsum(lgamma((nu - j) / 2) for j in range(k))
    return nu * k / 2 * mp.ln2 + k * (k - 1) * mp.log(mp.pi) / 4 + gammas


def wishart_logp(x: Value, nu: Real, scale: Value) -> Real:
    if not core.is_covariance(x):
        return mp.ninf
    kernel = (nu - len(x) - 1) * log_det(x) - trace(symmetric(scale) ** -1 * symmetric(x))
    return (kernel - nu * log_det(scale)) / 2 - wishart_constant(nu, len(x))


def inverse_wishart_logp(x: Value, nu: Real, scale: Value) -> Real:
    if not core.is_covariance(x):
        return mp.ninf
    kernel = -(nu + len(x) + 1) * log_det(x) - trace(symmetric(scale) * symmetric(x) ** -1)
    return (kernel + nu * log_det(scale)) / 2 - wishart_constant(nu, len(x))


def lkj_corr_logp(x: Value, eta: Real) -> Real:
    k = len(x)
    if not core.is_covariance(x) or any(abs(x[i][i] - 1) > core.CONSTRAINT_TOL for i in range(k)):
        return mp.ninf
    shapes = ((i, eta + mpf(i - 1) / 2) for i in range(1, k))
    volume = mp.fsum(i * ((2 * b - 1) * mp.ln2 + core.lbeta(b, b)) for i, b in shapes)
    return (eta - 1) * log_det(x) - volume


def lkj_corr_scipy(eta: float) -> SimpleNamespace:
    """Take a Wishart matrix's correlations, which are independent of its diagonal."""

    def logpdf(x: Value) -> float:
        k = len(x)
        nu = 2 * eta + k - 1
        return st.wishart(nu, np.eye(k)).logpdf(x) - k * st.chi2(nu).logpdf(1)

    return core.composed(logpdf)


def precision_logp(x: Value, mu: Value, tau: Value) -> Real:
    offset = mp.matrix(x) - mp.matrix(mu)
    distance = (offset.T * mp.matrix(tau) * offset)[0]
    return (log_det(tau) - distance - len(x) * mp.log(2 * mp.pi)) / 2


def matrix_normal_logp(x: Value, mu: Value, rowcov: Value, colcov: Value) -> Real:
    offset, n, p = mp.matrix(x) - mp.matrix(mu), len(rowcov), len(colcov)
    distance = trace(symmetric(colcov) ** -1 * offset.T * symmetric(rowcov) ** -1 * offset)
    return -(distance + p * log_det(rowcov) + n * log_det(colcov) + n * p * mp.log(2 * mp.pi)) / 2


def times(factor: Real, matrix: Value) -> Value:
    return core.deep(lambda v: factor * v, matrix)


def families(c: Corners) -> list[Family]:
    eye, plain, other = [[1, 0], [0, 1]], [[2, 0.5], [0.5, 1]], [[1, -0.25], [-0.25, 3]]
    thin = [[1, 1 - 1 / c.mega], [1 - 1 / c.mega, 1]]
    uneven = [[c.huge, 0.5], [0.5, c.small]]
    not_covariances = [[[1, 2], [2, 1]], [[1, 1], [1, 1]], [[1, 0.5], [-0.5, 1]]]
    zeros, offsets = [[0, 0], [0, 0]], [[1, -2], [c.u, c.p]]
    wishart = partial(
        Family,
        signature="nu:degrees scale:covariance",
        kind="vector",
        consistent=lambda nu, scale: nu > len(scale) - 1,
        draw_x=lambda rng, k, *_: core.draw_covariance(rng, k),
        boundary=[(c.p, [[c.u]], [[2]])],
        outside=[(3, plain, m) for m in not_covariances],
        invalid=[(1, plain, eye), *((3, m, eye) for m in not_covariances)],
    )
    shared = [
        (1 + c.slight, plain, other),
        (c.logit + 300, plain, other),
        (3, plain, thin),
        (3, thin, plain),
        (3, uneven, times(c.u, uneven)),
        (3, times(c.tiny, plain), times(c.tiny, other)),
        (3, times(c.vast, plain), times(c.vast, other)),
    ]
    return [
        wishart(
            "Wishart",
            logp=wishart_logp,
            scipy=st.wishart,
            pymc=lambda pm, nu, scale: pm.Wishart.dist(nu.astype("int64"), scale),
            start=times,
            extreme=[*shared, (c.mega, plain, times(c.mega + 1000, plain))],
        ),
        wishart(
            "InverseWishart",
            logp=inverse_wishart_logp,
            scipy=st.invwishart,
            pymc=None,
            start=lambda nu, scale: times(1 / nu, scale),
            extreme=[*shared, (c.mega, times(c.mega + 1000, plain), plain)],
        ),
        Family(
            "LkjCorr",
            "eta:positive",
            lkj_corr_logp,
            lkj_corr_scipy,
            None,
            kind="vector",
            draw_x=draw_correlation,
            extreme=[
                (c.mega, [[1, 1e-4, -2e-4], [1e-4, 1, 3e-4], [-2e-4, 3e-4, 1]]),
                (c.huge, eye),
                (c.small, [[1, c.p], [c.p, 1]]),
                (c.p, thin),
            ],
            boundary=[(1, eye), (c.u, [[1]])],
            outside=[(c.u, m) for m in (plain, *not_covariances)],
        ),
        Family(
            "MvNormalPrecision",
            "mu:vector tau:covariance",
            precision_logp,
            lambda mu, tau: st.multivariate_normal(mu, np.linalg.inv(tau)),
            lambda pm, mu, tau: pm.MvNormal.dist(mu, tau=tau),
            kind="vector",
            draw_x=lambda rng, k, *_: core.draw_vector(rng, k),
            start=lambda mu, _: mu,
            extreme=[
                ([0, 0], plain, [c.z, -c.z]),
                ([0, 0], thin, [1000, -1001]),
                ([0, 0], uneven, [1e-6, 1e5]),
                ([0, 0], times(c.tiny, plain), [1e100, -2e100]),
                ([0, 0], times(c.vast, plain), [1e-100, -2e-100]),
            ],
            boundary=[([1], [[c.u]], [2]), ([1, c.u], plain, [1, c.u])],
            invalid=[([0, 0], m, [1, 1]) for m in not_covariances],
        ),
        Family(
            "MatrixNormal",
            "mu:pairs rowcov:covariance colcov:pair_covariance",
            matrix_normal_logp,
            st.matrix_normal,
            lambda pm, mu, rows, columns: pm.MatrixNormal.dist(mu, rowcov=rows, colcov=columns),
            kind="vector",
            draw_x=draw_pairs,
            start=lambda mu, *_: mu,
            extreme=[
                (zeros, plain, other, times(c.z, offsets)),
                (zeros, thin, other, [[1, 2], [1.001, 2.001]]),
                (zeros, times(c.tiny, plain), times(c.vast, other), offsets),
            ],
            boundary=[([[1, 2]], [[c.u]], plain, [[0, 1]]), (offsets, plain, other, offsets)],
            invalid=[(zeros, not_covariances[0], eye, eye), (zeros, eye, not_covariances[2], eye)],
        ),
    ]
