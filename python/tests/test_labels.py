"""pandas and xarray match by label, so no label may be lost or taken for a position."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import MODELS

import ppl

SHORT = dict(draws=100, tune=200, chains=2, seed=1, quiet=True)
ONE_ARM = dict(cost=[0.0], shift=[0.0])


@pytest.fixture(scope="module")
def Doses():
    return ppl.load(MODELS, name="Doses")


def mean(draws):
    return draws.mean(["chain", "draw"]).to_series()


def test_results_go_back_onto_the_rows_of_a_sorted_or_cut_frame(Schools):
    frame = pd.DataFrame({"y": [3.0, 1.0, None, 2.0], "sigma": 0.5})
    for data in [frame.dropna().sort_values("y"), ppl.Data(frame).drop_missing("y")]:
        model = Schools.bind(data)
        fit = model.sample(**SHORT, log_likelihood=True)
        seen = fit.observed_data["y"].to_series()
        assert seen.sort_index().equals(frame.y.dropna())
        assert ppl.loo(fit).pointwise.indexes["J"].equals(seen.index)
        assert ppl.summary(fit).loc["theta[3]", "mean"] == pytest.approx(
            mean(fit.posterior["theta"])[3]
        )


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([2021, 2020]),
        pd.Index([0, 1]),
        pd.Index([0.5, 2.0]),
        pd.Index(["7", "12"]),
        pd.to_datetime(["2020-01-31", "2020-03-01"]),
        pd.to_datetime(["2020-01-31 00:00", "2020-01-31 06:30"]),
    ],
)
def test_labels_come_back_as_they_were_given(Radon, labels, tmp_path):
    county = pd.Categorical(labels, labels)
    model = Radon.bind(county=county, floor=[0, 0], log_radon=[-1.0, 1.0])
    fit = model.sample(**SHORT)
    assert fit.posterior["alpha"].sel(J=labels[1]).mean() > 0.5
    fit.to_netcdf(tmp_path / "fit.nc")
    new = Radon.bind(county=county[1:].remove_unused_categories(), floor=[0])
    drawn = new.predictions(tmp_path / "fit.nc", seed=1).predictions["log_radon"]
    assert drawn.mean() > 0.5


def test_a_column_of_dates_gives_dates(Radon):
    days = pd.to_datetime(["2020-01-31 06:30", "2020-01-31 00:00"])
    for county in [days, days.normalize() + pd.to_timedelta([1, 0], "D")]:
        fit = Radon.bind(county=county, floor=[0, 0], log_radon=[0, 0]).sample(**SHORT)
        assert fit.posterior.indexes["J"].tolist() == sorted(county)


def test_numbered_columns_are_matched_by_name(Doses):
    x = pd.DataFrame(np.eye(2), columns=[2010, 2000])
    fit = Doses.bind(x=x, arm=[0, 0], y=[1.0, 10.0], **ONE_ARM).sample(**SHORT)
    new = Doses.bind(x=x.sort_index(axis=1), arm=[0, 0], **ONE_ARM)
    mu = mean(new.predictions(fit, seed=1).predictions["mu"])
    np.testing.assert_allclose(mu, [1.0, 10.0], atol=0.01)


def test_dummies_are_numbers(Doses):
    x = pd.get_dummies(pd.DataFrame({"age": [1.5, 2.0], "sex": ["f", "m"]}))
    for given in [x, x.to_numpy()]:
        fit = Doses.bind(x=given, arm=[0, 0], **ONE_ARM).prior_predictive(draws=1)
        assert fit.constant_data["x"].to_numpy().tolist() == [[1.5, 1, 0], [2, 0, 1]]


def test_a_square_array_that_lies_on_its_side_is_refused(Doses):
    x = xr.DataArray(np.eye(2), dims=["row", "feature"])
    rest = dict(y=xr.DataArray([1.0, 2.0], dims="row"), arm=[0, 0], **ONE_ARM)
    assert Doses.bind(x=x, **rest).dim == 2
    with pytest.raises(ppl.DataError, match=r"`x` has the dims .* transpose it"):
        Doses.bind(x=x.T, **rest)


def test_a_categorical_keeps_its_order_beside_a_series(Doses, tmp_path):
    arms = ["placebo", "low", "high"]
    rest = dict(x=np.ones((3, 1)), arm=pd.Categorical(arms, arms))
    by_name = pd.Series([1.0, 2.0, 3.0], arms).sort_index()
    given = Doses.bind(cost=by_name, shift=by_name, **rest).prior_predictive(draws=1)
    assert given.constant_data["shift"].to_numpy().tolist() == [1, 2, 3]
    with pytest.raises(ppl.DataError, match="in one order"):
        Doses.bind(cost=by_name, shift=[1.0, 2.0, 3.0], **rest)
    (tmp_path / "shift.json").write_text('{"shift": [1, 2, 3]}')
    with pytest.raises(ppl.DataError, match="in one order"):
        Doses.bind(tmp_path / "shift.json", cost=by_name, **rest)


def test_numbers_beside_numbered_labels_are_read_the_only_way_or_refused(Radon):
    def levels(county, labels):
        model = Radon.bind(county=county, J=labels, floor=[0, 0], log_radon=[-3.0, 3.0])
        alpha = mean(model.sample(**SHORT).posterior["alpha"])
        return alpha.idxmin(), alpha.idxmax()

    assert levels([1, 3], [1, 2, 3]) == (1, 3)
    assert levels([0, 2], [1, 2, 3]) == (1, 3)
    for county, labels in [([1, 2], [1, 2, 3]), ([0, 1], [1, 0])]:
        with pytest.raises(ppl.DataError, match="those labels or positions"):
            levels(county, labels)


def test_a_shuffled_series_is_aligned_or_refused(Schools):
    frame = pd.DataFrame({"y": [3.0, 1.0, 2.0], "sigma": 1.0})
    ordered = frame.sort_values("y")
    for bound, value in [(frame, ordered.y), (ordered, frame.y)]:
        with pytest.raises(ppl.RequestError, match="Align them"):
            Schools.bind(bound).initial_point(initvals={"z": value})
    start = Schools.bind(ordered).initial_point(initvals={"z": ordered.y[::-1]})
    assert start["z"].tolist() == [1, 2, 3]


def test_a_series_whose_dates_go_back_draws_a_warning():
    visits = pd.Series([1, 2, 3], pd.date_range("2020-01-01", periods=3))[::-1]
    with pytest.warns(ppl.PplWarning, match="go back from 2020-01-03 to 2020-01-02"):
        ppl.load(MODELS, name="Visits").bind(clinic=[0] * 3, size=[1.0], visits=visits)
