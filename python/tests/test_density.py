from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import ppl

SIGMA = np.array([15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0])
Y = np.array([28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0])
POSITIONS = np.random.default_rng(0).normal(size=(200, 10))


def logp(q):
    mu, tau, z = q[0], np.exp(q[1]), q[2:]
    prior = stats.norm(0, 5).logpdf(mu) + stats.halfcauchy(0, 5).logpdf(tau) + q[1]
    return (
        prior + (stats.norm.logpdf(z) + stats.norm(mu + tau * z, SIGMA).logpdf(Y)).sum()
    )


def test_the_density_and_gradient_are_scipys(schools):
    q = POSITIONS[0]
    value, gradient = schools.logp_grad(q)
    assert schools.dim == 10
    assert value == pytest.approx(logp(q), rel=1e-12)
    slopes = [(logp(q + step) - logp(q - step)) / 2e-6 for step in 1e-6 * np.eye(10)]
    np.testing.assert_allclose(gradient, slopes, atol=1e-6)
    other = schools.density(backend="scalar", gradient="forward").logp_grad(list(q))
    np.testing.assert_allclose(other[1], gradient, rtol=1e-10)


def test_threads_share_a_model(schools):
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(schools.logp_grad, POSITIONS))
    for q, (value, gradient) in zip(POSITIONS, together, strict=True):
        assert value == schools.logp_grad(q)[0]
        np.testing.assert_array_equal(gradient, schools.logp_grad(q)[1])


def test_constrain_and_unconstrain_are_inverses(schools):
    q = POSITIONS[1]
    point = schools.constrain(q)
    assert list(point) == ["mu", "tau", "z", "theta"]
    np.testing.assert_allclose(point["theta"], q[0] + np.exp(q[1]) * q[2:])
    np.testing.assert_allclose(schools.unconstrain(point), q)
    many = schools.constrain(POSITIONS.reshape(4, 50, 10))
    np.testing.assert_allclose(many["tau"], np.exp(POSITIONS[:, 1]).reshape(4, 50))
    assert many["z"].shape == (4, 50, *schools.shapes["z"])


def test_starts(schools):
    point = schools.initial_point(initvals={"tau": 2.0, "z": np.arange(8)})
    np.testing.assert_allclose(point["theta"], 2.0 * np.arange(8))
    start = schools.initial_point(initvals={"tau": ppl.Unconstrained(1.0)})
    assert start["tau"] == pytest.approx(np.e)
    jitter = ppl.Jitter(0.5, variables={"mu": 0.0})
    first, second = schools.initial_points(2, seed=3, jitter=jitter)
    assert first["mu"] == second["mu"] == 0.0
    assert 0 < abs(first["z"] - second["z"]).max() < 1
    assert schools.initial_point(seed=3, initvals={"mu": "random"})["mu"] != 0.0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.logp_grad(np.zeros(9)), "has 9 elements, but Schools has 10"),
        (lambda m: m.logp_grad(np.zeros((2, 5))), r"shape \(2, 5\)"),
        (lambda m: m.constrain(np.zeros(11)), "has 11 elements"),
        (lambda m: m.unconstrain({"mu": 0, "tau": 1}), "no value for `z`"),
        (
            lambda m: m.unconstrain({"mu": 0, "tau": 1, "z": [0]}),
            r"`z` has the shape \[8\]",
        ),
        (lambda m: m.unconstrain({"mu": 0, "tau": -1, "z": np.zeros(8)}), "`tau`"),
        (lambda m: m.unconstrain({"nu": 0}), "no variable `nu`"),
        (lambda m: m.initial_point(initvals={"tua": 1.0}), "tau"),
        (lambda m: m.initial_point(seed=-1), "`seed` must be a whole number"),
    ],
)
def test_mistakes_are_named(schools, call, message):
    with pytest.raises(ppl.Error, match=message):
        call(schools)
