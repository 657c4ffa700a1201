import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from conftest import MODELS

import ppl

Q = np.array([0.1, 0.5, -0.3, 0.2])
COUNTIES = ["Aitkin", "Blue Earth", "Cook"]


def labels(model, dim):
    return next(d["labels"] for d in model._description["dims"] if d["name"] == dim)


@pytest.fixture(scope="module")
def Visits():
    return ppl.load(MODELS, name="Visits")


def test_every_container_gives_the_same_model(Radon, radon, homes, tmp_path):
    columns = {name: homes[name].to_list() for name in homes}
    homes.to_csv(tmp_path / "homes.csv", index=False)
    codes = np.array([COUNTIES.index(name) for name in homes.county])
    for model in [
        Radon.bind(columns),
        Radon.bind(**{name: homes[name] for name in homes}),
        Radon.bind(pl.DataFrame(columns)),
        Radon.bind(homes.to_xarray()),
        Radon.bind(homes.set_index("county").assign(unused=1j)),
        Radon.bind(tmp_path / "homes.csv"),
        Radon.bind(homes, county=codes, J=COUNTIES),
        Radon.bind(ppl.Data(homes, county=codes + 1, J=COUNTIES).one_based("county")),
    ]:
        assert model.logp_grad(Q)[0] == radon.logp_grad(Q)[0]
        assert labels(model, "J") == COUNTIES


def test_categories_keep_their_order_and_dates_go_by_time(Radon, homes):
    order = ["Cook", "Unseen", "Aitkin", "Blue Earth"]
    enum = pl.Series(homes.county.to_list(), dtype=pl.Enum(order))
    for county in [pd.Categorical(homes.county, order), enum]:
        assert labels(Radon.bind(homes, county=county), "J") == order
    days = pd.to_datetime(["2020-03-01", "2019-12-31"] * 30)
    assert labels(Radon.bind(homes, county=days), "J") == ["2019-12-31", "2020-03-01"]


def test_every_kind_of_gap_is_one(Radon, homes):
    y, gaps = homes.log_radon, np.arange(60) == 7
    expected = Radon.bind(homes[~gaps]).logp_grad(Q)[0]
    with_none = [None if gap else value for value, gap in zip(y, gaps, strict=True)]
    nullable, masked = y.astype("Float64").mask(gaps), np.ma.array(y, mask=gaps)
    for gapped in [y.mask(gaps), nullable, masked, with_none, pl.Series(with_none)]:
        assert Radon.bind(homes, log_radon=gapped).logp_grad(Q)[0] == pytest.approx(
            expected
        )


def test_indexes_label_dimensions(Schools, Visits):
    table = pd.DataFrame({"sigma": [1.0, 2.0], "y": [0.0, 1.0]}, index=["b", "a"])
    assert labels(Schools.bind(table), "J") == ["b", "a"]
    assert labels(Schools.bind(xr.Dataset(table)), "J") == ["b", "a"]
    by_label = Visits.bind(clinic=["a", "b"], size=table.sigma, visits=[3, 1])
    by_position = Visits.bind(clinic=[1, 0], size=[1.0, 2.0], visits=[3, 1])
    assert by_label.logp_grad([0, 1])[0] == by_position.logp_grad([0, 1])[0]
    start = Schools.bind(table).initial_point(initvals={"z": pd.Series({"a": 1, "b": 2})})
    assert start["z"].tolist() == [2, 1]
    with pytest.raises(ppl.DataError, match="their indexes differ"):
        Schools.bind(sigma=table.sigma, y=table.y.sort_index())
    with pytest.raises(ppl.DataError, match="could be those labels or positions"):
        Visits.bind(clinic=[1, 0], size=pd.Series([1.0, 2.0], [1, 0]), visits=[3, 1])
    with pytest.raises(ppl.DataError, match="which the index of `size` lacks"):
        Visits.bind(clinic=["x", "y"], size=table.sigma, visits=[3, 1])


def test_counts_with_gaps_go_out_and_come_back(Visits, tmp_path):
    model = Visits.bind(clinic=[0, 1, 0], size=[1.0, 2.0], visits=[3, None, 4])
    fit = model.sample(draws=50, tune=100, chains=2, seed=1, quiet=True)
    ppl.save_trace(fit, tmp_path / "fit.zarr")
    xr.testing.assert_equal(fit, xr.open_datatree(tmp_path / "fit.zarr", engine="zarr"))
    longer = Visits.bind(clinic=[0, 1, 0, 1], size=[1.0, 2.0])
    level = longer.predictions(fit, forecast="T", seed=1).predictions["level"]
    np.testing.assert_array_equal(level[..., :3], fit.posterior["level"])
    assert 0.05 < (level[..., 3] - level[..., 2]).std() < 0.15


def test_mistakes_are_named(Radon, homes):
    with pytest.raises(ppl.DataError, match=r"`floor\[3\]` is missing"):
        Radon.bind(homes, floor=homes.floor.mask(homes.index == 3))
    with pytest.raises(ppl.DataError, match=r"`floor` cannot be data: .*float and str"):
        Radon.bind(homes, floor=[1.5, "a"] * 30)
    with pytest.raises(ppl.DataError, match="flor"):
        Radon.bind(homes.rename(columns={"floor": "flor"}))
    with pytest.raises(TypeError, match="no `logradon`"):
        Radon.bind(homes, logradon=homes.log_radon)
    with pytest.warns(ppl.PplWarning, match="1 row was dropped"):
        gapped = homes.floor.mask(homes.index == 3)
        Radon.bind(ppl.Data(homes, floor=gapped).drop_missing("floor"))
