import re
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import ppl
from ppl._wording import in_python


@pytest.fixture(scope="module")
def exact(homes):
    """The mean and covariance of `alpha` and `beta`, the design, and the outcome."""
    x = np.column_stack([pd.get_dummies(homes.county), homes.floor]).astype(float)
    covariance = np.linalg.inv(x.T @ x / 0.25 + np.eye(4) / 4)
    y = homes.log_radon.to_numpy()
    return covariance @ x.T @ y / 0.25, covariance, x, y


def assert_is_posterior(trace, exact):
    posterior = trace.posterior
    draws = np.dstack([posterior["alpha"], posterior["beta"]]).reshape(-1, 4)
    np.testing.assert_allclose(draws.mean(0), exact[0], atol=0.025)
    np.testing.assert_allclose(draws.std(0), np.sqrt(np.diag(exact[1])), rtol=0.12)


def test_every_fit_finds_the_exact_posterior(radon, fit, exact):
    assert_is_posterior(fit, exact)
    assert ppl.verdict(fit).is_ok
    assert_is_posterior(radon.laplace(seed=1), exact)
    assert_is_posterior(radon.pathfinder(seed=1), exact)
    dense = ppl.Nuts(metric="dense", max_depth=6)
    assert_is_posterior(radon.sample(seed=1, chains=2, sampler=dense, quiet=True), exact)
    many = radon.sample(
        seed=1, chains=32, tune=200, draws=50, sampler="chees", quiet=True
    )
    assert_is_posterior(many, exact)
    assert_is_posterior(radon.smc(seed=1, particles=500, chains=2, quiet=True), exact)
    point = radon.optimise(seed=1).point
    np.testing.assert_allclose([*point["alpha"], point["beta"]], exact[0], atol=1e-5)


@pytest.mark.slow
def test_nutpies_sampler(radon, exact):
    assert_is_posterior(radon.sample(sampler="nutpie[simd]", seed=1), exact)
    assert_is_posterior(radon.sample(sampler=ppl.Nutpie(low_rank=True), seed=1), exact)


def test_a_result_is_what_its_store_holds(radon, tmp_path):
    options = dict(draws=20, tune=50, seed=2, save_warmup=True, quiet=True)
    fit = radon.sample(**options)
    radon.sample(store=tmp_path / "run.zarr", **options)
    xr.testing.assert_equal(fit, ppl.load_trace(tmp_path / "run.zarr"))
    lazy = radon.sample(resume=tmp_path / "run.zarr", lazy=True, **options)
    assert lazy.posterior["alpha"].equals(fit.posterior["alpha"])
    ppl.save_trace(fit, tmp_path / "fit.zarr")
    opened = xr.open_datatree(tmp_path / "fit.zarr", engine="zarr")
    xr.testing.assert_equal(fit, opened)
    assert all(fit[name].attrs == opened[name].attrs for name in fit.children)


def test_a_lazy_fit_never_reads_the_run_that_took_its_path(radon, tmp_path):
    options = dict(draws=20, tune=50, quiet=True, store=tmp_path / "run.zarr", lazy=True)
    first = radon.sample(seed=1, **options)
    radon.sample(seed=2, **options)
    with pytest.raises(ppl.StorageError, match="has been replaced"):
        first.posterior["beta"].to_numpy()


def test_mistakes_are_told_in_pythons_terms(Radon, radon, fit, tmp_path):
    with pytest.raises(ppl.Error, match=re.escape('`new_groups=["J"]`')):
        Radon.bind(county=["Lake"], floor=[0.0]).predictions(fit)
    with pytest.raises(ppl.Error, match=re.escape('`ppl.Data(..).dim("J", ..)`')):
        Radon.bind(county=[0], floor=[0.0])
    with pytest.raises(
        ppl.RequestError, match="`seed` cannot be used: it is a Generator"
    ):
        radon.sample(seed=np.random.default_rng(1))
    fit.to_zarr(tmp_path / "fit.zarr", consolidated=False)
    with pytest.raises(ppl.StorageError, match="open_datatree"):
        ppl.load_trace(tmp_path / "fit.zarr")
    spelt = "`model.loo(&fit).moment_match(true)`, `Data::reader().decimal(',')`, `y`"
    expected = (
        "`model.loo(fit, moment_match=True)`, `ppl.Data.read(.., decimal=',')`, `y`"
    )
    assert in_python(spelt) == expected


def test_a_fit_goes_back_after_saving_and_slicing(radon, fit, tmp_path):
    expected = radon.posterior_predictive(fit, seed=1)
    fit.to_netcdf(tmp_path / "fit.nc")
    ppl.save_trace(fit, tmp_path / "fit.zarr")
    turned = fit.map_over_datasets(lambda group: group.transpose())
    for again in [xr.open_datatree(tmp_path / "fit.nc"), tmp_path / "fit.zarr", turned]:
        xr.testing.assert_equal(radon.posterior_predictive(again, seed=1), expected)
    part = fit.sel(chain=[1, 3], draw=slice(100, None, 10))
    drawn = radon.posterior_predictive(part, seed=1).posterior_predictive
    assert drawn["chain"].values.tolist() == [1, 3]
    assert drawn["draw"].equals(part.posterior["draw"])
    assert ppl.summary(part).loc["beta", "mean"] == pytest.approx(
        part.posterior["beta"].mean().item()
    )
    with pytest.raises(ppl.RequestError, match="other labels"):
        radon.loo(fit.isel(J=[2, 1, 0]))


def test_forward_draws(Radon, radon, fit, exact):
    prior = radon.prior_predictive(draws=4000, seed=2, intervene={"beta": 3.0})
    assert (prior.prior["beta"] == 3.0).all()
    assert prior.prior["alpha"].std() == pytest.approx(2.0, rel=0.05)
    summaries = radon.prior_predictive(
        draws=4000, seed=2, intervene={"beta": 3.0}, summarise=True
    )
    np.testing.assert_allclose(
        summaries.prior_predictive_mean["log_radon"],
        prior.prior_predictive["log_radon"].mean(["chain", "draw"]),
        atol=1e-9,
    )
    new = Radon.bind(county=["Cook", "Lake"], floor=[1.0, 0.0])
    with pytest.raises(ppl.Error, match="Lake"):
        new.predictions(fit)
    drawn = new.predictions(fit, new_groups="J", seed=1).predictions["log_radon"]
    assert drawn[..., 0].mean() == pytest.approx(exact[0][2] + exact[0][3], abs=0.03)
    assert drawn[..., 1].std() == pytest.approx(np.hypot(2.0, 0.5), rel=0.05)


def test_loo_and_its_kin(radon, fit, exact, tmp_path):
    mean, covariance, x, y = exact
    leverage = np.einsum("ni,ij,nj->n", x, covariance, x) / 0.25
    residuals = stats.norm(0, 0.5 / np.sqrt(1 - leverage))
    loo = radon.loo(fit, moment_match=True)
    expected = residuals.logpdf((y - x @ mean) / (1 - leverage))
    np.testing.assert_allclose(loo.pointwise, expected, atol=0.06)
    assert ppl.loo(fit).elpd == pytest.approx(az.loo(fit).elpd, abs=0.01)
    flat = radon.sample(seed=1, draws=300, condition={"beta": 0.0}, quiet=True)
    table = ppl.compare({"flat": radon.loo(flat), "sloped": loo})
    assert table.index.tolist() == ["sloped", "flat"]
    assert table.loc["sloped", "elpd"] == loo.elpd
    with pytest.raises(ppl.RequestError, match="cannot be compared"):
        ppl.compare({"rows": loo, "groups": radon.loo(fit, leave_out="county")})
    assert radon.sensitivity(fit).loc["beta", "prior"] < 0.05
    ppl.report(fit, tmp_path / "fit.html")
    assert "Blue Earth" in (tmp_path / "fit.html").read_text()


def test_checks(radon):
    assert radon.check() is None
    assert radon.calibration(simulations=20, tune=100, draws=100) is None
    assert "log_radon" in radon.explain()
    with pytest.raises(ppl.Error, match="gamma"):
        radon.check(initvals={"gamma": 1.0})


def test_a_bad_run_is_a_warning_at_the_users_line(schools):
    with pytest.warns(ppl.PplWarning, match="This run has") as caught:
        fit = schools.sample(draws=20, tune=20, seed=1)
    assert caught[-1].filename == __file__
    assert "Ess" in [problem.kind for problem in ppl.verdict(fit).problems]


def test_the_readmes_example_runs():
    page = (Path(__file__).parents[2] / "README.md").read_text()
    scope = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], scope)
    assert scope["fit"].posterior["theta"].shape == (4, 1000, 4)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    scope = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, scope)
    assert scope["fit"].posterior["theta"].sel(J="Choate").shape == (4, 1000)
