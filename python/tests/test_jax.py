import gc
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from drivers import (
    POSITIONS,
    SIGMA,
    Y,
    assert_positions,
    gradient,
    logp,
    other_schools,
    run_example,
    schools,
    shared_names,
)
from numpy.testing import assert_allclose

import ppl
from ppl._driver import driver_of

jax.config.update("jax_enable_x64", True)


@pytest.fixture
def logdensity():
    return ppl.jax.logdensity(schools())


def test_blackjax_finds_the_posterior():
    assert_positions(run_example("JAX")["positions"])


def test_numpyro_finds_the_posterior():
    assert_positions(run_example("NumPyro")["positions"])


def test_every_transformation_gives_the_closed_form(logdensity):
    values, gradients = (
        np.array([logp(q) for q in POSITIONS]),
        np.array([gradient(q) for q in POSITIONS]),
    )
    both = jax.value_and_grad(logdensity)
    for found in [
        jax.vmap(both)(POSITIONS),
        jax.jit(jax.vmap(both, in_axes=1))(POSITIONS.T),
        jax.lax.scan(lambda _, q: (None, both(q)), None, POSITIONS)[1],
        (
            logdensity(POSITIONS),
            jax.grad(lambda all: jax.lax.map(logdensity, all).sum())(POSITIONS),
        ),
    ]:
        assert_allclose(found[0], values, rtol=1e-12)
        assert_allclose(found[1], gradients, rtol=1e-10)
    assert_allclose(jax.jacfwd(logdensity)(POSITIONS[0]), gradients[0], rtol=1e-10)
    assert_allclose(
        jax.grad(lambda q: 3 * logdensity(2 * q))(POSITIONS[0] / 2),
        6 * gradients[0],
        rtol=1e-10,
    )
    assert logdensity(POSITIONS[:0]).shape == (0,)


def test_two_models_share_a_program(logdensity):
    other = ppl.jax.logdensity(other_schools())
    found = jax.jit(lambda q: (logdensity(q), other(q)))(POSITIONS[0])
    assert_allclose(found, [logp(POSITIONS[0]), logp(POSITIONS[0], -Y)], rtol=1e-12)


def test_an_invalid_point_has_no_gradient(logdensity):
    value, slopes = jax.value_and_grad(logdensity)(np.full(10, np.nan))
    assert value == -np.inf
    assert np.isnan(slopes).all()


@pytest.mark.parametrize("outer", [jax.jacfwd, jax.jacrev])
@pytest.mark.parametrize("inner", [jax.jacfwd, jax.grad, lambda f: jax.jit(jax.grad(f))])
def test_second_derivatives_are_errors(logdensity, outer, inner):
    with pytest.raises(NotImplementedError, match="second derivatives"):
        outer(inner(logdensity))(POSITIONS[0])


def test_bad_positions_are_errors(logdensity):
    for wrong in [jnp.zeros(9), jnp.zeros((10, 2)), 1.0]:
        with pytest.raises(ValueError, match="10 coordinates"):
            logdensity(wrong)
    with pytest.raises(TypeError, match="float64, not float32"):
        logdensity(jnp.zeros(10, jnp.float32))
    with jax.enable_x64(False), pytest.raises(TypeError, match="jax_enable_x64"):
        logdensity(np.zeros(10))


def test_a_compiled_program_outlives_its_model():
    model = other_schools()
    program = jax.jit(jax.grad(ppl.jax.logdensity(model))).lower(POSITIONS[0]).compile()
    driver = weakref.ref(driver_of(model))
    del model
    jax.clear_caches()
    gc.collect()
    assert driver() is None
    assert_allclose(program(POSITIONS[0]), gradient(POSITIONS[0], -Y), rtol=1e-10)


def test_a_function_keeps_its_model():
    logdensity = ppl.jax.logdensity(other_schools())
    gc.collect()
    assert_allclose(logdensity(POSITIONS[0]), logp(POSITIONS[0], -Y), rtol=1e-12)


def test_a_model_that_is_gone_before_compilation_is_an_error():
    lowered = jax.jit(jax.grad(lambda q: ppl.jax.logdensity(other_schools())(q))).lower(
        POSITIONS[0]
    )
    jax.clear_caches()
    gc.collect()
    with pytest.raises(jax.errors.JaxRuntimeError, match="model is gone"):
        lowered.compile()(POSITIONS[0]).block_until_ready()


def test_a_model_without_a_density_is_refused_at_once():
    with pytest.raises(ppl.Error, match="needs observed data"):
        ppl.jax.logdensity(
            shared_names()["Schools"].bind(school=list("ABCDEFGH"), sigma=SIGMA)
        )
