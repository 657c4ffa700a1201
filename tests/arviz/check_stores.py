"""Opens real fits in ArviZ with warnings as errors: saved, streamed, and killed midway.

Usage: check_stores.py PROGRAM, where PROGRAM is the built example `outputs`.
The example `arviz-awkward` must be built too.
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

FIXTURES = Path(__file__).parents[2] / "ppl-runtime/tests/fixtures"
SAMPLED = {"posterior", "sample_stats", "log_likelihood", "log_prior", "initial_point"}
DATA = {"observed_data", "constant_data"}
PREDICTIVE = {"prior", "prior_predictive", "posterior_predictive"}


def open_store(path: Path) -> xr.DataTree:
    tree: xr.DataTree = az.from_zarr(path)
    return tree


def check_finished(folder: Path, store: str, groups: set[str]) -> None:
    """ArviZ reads what we export, and agrees with our summary of it."""
    tree = open_store(folder / store)
    assert set(tree.children) == groups, set(tree.children)
    assert tree.attrs["complete"] == 1
    assert tree["sample_stats"]["diverging"].dtype == bool
    assert tree["sample_stats"]["n_steps"].dtype == np.int64

    draws = pd.read_csv(folder / "draws.csv")
    theta = tree["posterior"]["theta"].sel(J="C")
    np.testing.assert_array_equal(theta.values.ravel(), draws["theta[C]"])

    ours = pd.read_csv(folder / "summary.csv", index_col="name")
    theirs = az.summary(tree, round_to="none")
    assert sorted(ours.index) == sorted(theirs.index)
    assert list(ours.columns) == list(theirs.columns)
    np.testing.assert_allclose(ours, theirs.loc[ours.index], rtol=1e-8)

    _, found = az.diagnose(tree, return_diagnostics=True)
    assert {"divergent", "treedepth", "bfmi", "ess", "rhat"} <= set(found), found
    assert found["divergent"]["n_divergent"] == draws["diverging__"].sum()

    # Each school is influential, so a high Pareto k says nothing about the store.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Estimated shape parameter of Pareto")
        loo = az.loo(tree)
    assert loo.n_data_points == 8 and -32 < loo.elpd < -30, loo

    posterior, prior = tree["posterior"], tree["log_prior"]
    assert set(prior.data_vars) == {"mu", "tau", "z"}
    np.testing.assert_allclose(
        prior["tau"], stats.halfcauchy(0, 5).logpdf(posterior["tau"]), rtol=1e-12
    )
    np.testing.assert_allclose(prior["z"], stats.norm.logpdf(posterior["z"]), rtol=1e-12)
    sensitivity = az.psense_summary(tree, var_names=["mu", "tau"])
    assert (sensitivity[["prior", "likelihood"]].astype(float) > 0.01).all(axis=None), (
        sensitivity
    )
    check_netcdf(tree, folder / f"{store}.nc")


def check_netcdf(tree: xr.DataTree, path: Path) -> None:
    """Every value, type, label and name of an attribute comes back from netCDF."""
    tree.to_netcdf(path, engine="h5netcdf")
    with az.from_netcdf(path, engine="h5netcdf") as copy:
        assert set(copy.children) == set(tree.children)
        for name, group in tree.children.items():
            xr.testing.assert_equal(copy[name].to_dataset(), group.to_dataset())
            assert set(copy[name].attrs) == set(group.attrs)
            assert all(
                copy[name][variable].dtype == group[variable].dtype
                for variable in group.data_vars
            )


def check_awkward(folder: Path) -> None:
    """Counts with gaps are integers, and names that clash on some system stay apart."""
    for store in ("visits-run.zarr", "visits.zarr"):
        tree = open_store(folder / store)
        check_netcdf(tree, folder / f"{store}.nc")
        seen = tree["observed_data"]["visits"]
        assert seen.dtype == np.int64 and seen.values.tolist() == [3, 2, 5, 3]
        xr.testing.assert_equal(
            seen["visits_observed"], tree["log_likelihood"]["visits_observed"]
        )
        np.testing.assert_array_equal(
            tree["observed_data_with_gaps"]["visits"], [3, np.nan, 2, 5, np.nan, 3]
        )

        posterior = tree["posterior"]
        assert set(posterior.data_vars) == {
            "sigma",
            "Sigma_2",
            "aux_2",
            "k",
            "n",
            "visits",
        }
        assert posterior["Sigma_2"].attrs["long_name"] == "Sigma"
        np.testing.assert_allclose(posterior["Sigma_2"], posterior["sigma"] ** 2)
        assert sorted(posterior["k"]["K_2"].values) == ["Ely", "Århus"]

    assert tree["prior"].attrs["potentials_ignored"] == 1
    whole = tree["posterior_predictive_with_gaps"]["visits"]
    np.testing.assert_array_equal(
        tree["posterior_predictive"]["visits"], whole.isel(N=[0, 2, 3, 5])
    )
    rootogram = az.plot_ppc_rootogram(tree, backend="none")
    assert "visits" in rootogram.viz["observed_markers"]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Estimated shape parameter of Pareto")
        assert az.loo(tree).n_data_points == 4


def check_damage(store: Path) -> None:
    """Zarr itself tests the checksums."""
    chunk = store / "posterior/mu/c/0/0"
    content = bytearray(chunk.read_bytes())
    content[6] ^= 0x10
    chunk.write_bytes(content)
    with np.testing.assert_raises_regex(ValueError, "checksum"):
        open_store(store)["posterior"]["mu"].load()


def committed_draws(store: Path, chain: int) -> int:
    try:
        with (store / ".ppl" / f"chain-{chain}").open("rb") as record:
            return int(json.loads(record.readline())["rows"][0])
    except FileNotFoundError:
        return 0


def check_killed(program: str, folder: Path) -> None:
    """Every committed draw is there, and what was never drawn is NaN."""
    store = folder / "run.zarr"
    with subprocess.Popen([program, folder, "10000000"]) as run:
        try:
            while committed_draws(store, 0) == 0:
                assert run.poll() is None, "the run ended before its first commit"
                time.sleep(0.01)
        finally:
            run.kill()
    tree = open_store(store)
    assert tree.attrs["complete"] == 0
    for chain in range(4):
        committed = committed_draws(store, chain)
        for values in (tree["posterior"]["tau"], tree["sample_stats"]["n_steps"]):
            drawn = values[chain].values
            assert (drawn[:committed] > 0).all()
            assert np.isnan(drawn[-1]) and not (drawn <= 0).any()


def check_unequal_chains(store: Path) -> None:
    posterior = open_store(store)["posterior"]
    assert posterior.attrs["chain_lengths"] == [4, 1]
    np.testing.assert_array_equal(posterior["k"].sel(chain=3), [-8] + [np.nan] * 3)
    assert posterior["alpha"].sel(chain=0, draw=0, J="Åland") == 0.1


def main() -> None:
    (program,) = sys.argv[1:]
    warnings.simplefilter("error")
    # ArviZ's own code raises this one, whatever the store.
    warnings.filterwarnings("ignore", "DataTree.ds is deprecated", FutureWarning)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run([program, folder], check=True, stdout=subprocess.DEVNULL)
        check_finished(folder, "fit.zarr", SAMPLED | DATA | PREDICTIVE)
        check_finished(folder, "run.zarr", SAMPLED | DATA)
        check_killed(program, folder / "killed")
        check_damage(folder / "fit.zarr")
        check_damage(folder / "run.zarr")
        subprocess.run([Path(program).with_stem("arviz-awkward"), folder], check=True)
        check_awkward(folder)
    for version in (1, 2):
        check_unequal_chains(FIXTURES / f"version-{version}.zarr")
    print("ArviZ opens every store.")


if __name__ == "__main__":
    main()
