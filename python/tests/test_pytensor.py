import pickle

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from drivers import (
    POSITIONS,
    Y,
    assert_positions,
    gradient,
    logp,
    other_schools,
    run_example,
    schools,
)
from numpy.testing import assert_allclose

import ppl


@pytest.fixture(scope="module")
def manual():
    return run_example("PyMC")


def test_the_default_sampler_finds_the_posterior(manual):
    assert_positions(manual["fit"].posterior["position"])


def test_pymc_finds_the_posterior_in_processes_that_start_afresh(manual):
    options = {
        "nuts_sampler": "pymc",
        "cores": 2,
        "mp_ctx": "spawn",
        "progressbar": False,
    }
    fit = pm.sample(
        2000,
        tune=500,
        chains=2,
        target_accept=0.9,
        random_seed=1,
        model=manual["wrapper"],
        **options,
    )
    assert_positions(fit.posterior["position"])


@pytest.mark.parametrize("mode", ["NUMBA", "FAST_COMPILE"])
def test_two_models_in_a_graph_give_their_closed_forms(mode):
    position = pt.dvector()
    value = ppl.pytensor.logdensity(schools())(position) - 2 * ppl.pytensor.logdensity(
        other_schools()
    )(position[::-1])
    function = pytensor.function([position], [value, pt.grad(value, position)], mode=mode)
    q = POSITIONS[0]
    found = function(q)
    assert_allclose(found[0], logp(q) - 2 * logp(q[::-1], -Y), rtol=1e-12)
    assert_allclose(found[1], gradient(q) - 2 * gradient(q[::-1], -Y)[::-1], rtol=1e-10)
    with pytest.raises(ValueError, match="10 coordinates"):
        function(np.zeros(9))


def test_a_pickled_op_can_be_vectorised():
    op = pickle.loads(pickle.dumps(ppl.pytensor.logdensity(other_schools())))
    positions = pt.dmatrix()
    values = pt.vectorize(op, signature="(n)->()")(positions).eval({positions: POSITIONS})
    assert_allclose(values, [logp(q, -Y) for q in POSITIONS], rtol=1e-12)


def test_second_derivatives_and_bad_positions_are_errors():
    op, position = ppl.pytensor.logdensity(schools()), pt.dvector()
    with pytest.raises(NotImplementedError, match="second derivatives"):
        pytensor.gradient.hessian(op(position), position)
    with pytest.raises(ValueError, match="10 coordinates"):
        op(np.zeros(9))
    with pytest.raises(ValueError, match="vector"):
        op(POSITIONS)
    with pytest.raises(TypeError, match="float64, not float32"):
        op(pt.fvector())
