import gc

import numpy as np
import nutpie
from drivers import assert_mean, assert_posterior, other_schools, run_example, schools
from numpy.testing import assert_allclose, assert_array_equal

import ppl


def test_nutpie_finds_the_posterior_with_its_labels():
    posterior = run_example("nutpie")["fit"].posterior.to_dataset()
    assert_posterior(posterior["mu"], posterior["tau"])
    assert list(posterior) == ["mu", "tau", "z", "theta", "theta_new"]
    assert posterior["theta"].dims == ("chain", "draw", "J")
    assert list(posterior["J"].values) == list("ABCDEFGH")
    assert_allclose(
        posterior["theta"],
        posterior["mu"] + posterior["tau"] * posterior["z"],
        atol=1e-10,
    )
    noise = (posterior["theta_new"] - posterior["mu"]) / posterior["tau"]
    assert_mean(noise, 0, error_at_most=0.02)
    assert_mean(noise**2, 1, error_at_most=0.03)


def test_a_seed_fixes_every_draw_though_the_model_is_dropped():
    compiled = ppl.nutpie.compiled(other_schools())
    gc.collect()
    fits = [
        nutpie.sample(
            compiled, draws=50, tune=50, chains=2, cores=n, seed=3, progress_bar=False
        )
        for n in (1, 2)
    ]
    assert_array_equal(fits[0].posterior["theta_new"], fits[1].posterior["theta_new"])


def test_chains_begin_at_the_models_starts():
    # Steps this short leave each chain where it began.
    options = {"step_size_adapt_method": "1e-9", "maxdepth": 1, "progress_bar": False}
    fit = nutpie.sample(
        ppl.nutpie.compiled(schools()), draws=40, tune=40, chains=40, seed=1, **options
    )
    offsets = np.log(fit.warmup_posterior["tau"][:, 0] / schools().initial_point()["tau"])
    assert 0.7 < abs(offsets).max() < 1.001
