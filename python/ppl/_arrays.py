"""One value from NumPy, pandas, Polars, xarray or plain Python, with its labels."""

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from ._errors import DataError
from ._labels import Kind, kind_of, to_labels

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_DATES = {"datetime64", "datetime", "date"}
_DURATIONS = {"timedelta64", "timedelta"}


@dataclass(frozen=True)
class Array:
    """It owns its values, so later changes to the user's do not reach it."""

    # NaN is a missing element. For text, these are positions in `texts`.
    values: NDArray[np.float64]
    texts: list[str] | None = None
    # If the texts are categories: whether their order has a meaning.
    ordered: bool | None = None
    is_dates: bool = False
    kind: Kind | None = None
    # xarray's names for the axes.
    dims: tuple[str, ...] = ()
    # By axis.
    indexes: dict[int, pd.Index] = field(default_factory=dict)

    def to_request(self) -> Any:
        if self.texts is None:
            return self.values
        return {"codes": self.values, "texts": self.texts}

    def gaps(self) -> NDArray[np.bool_]:
        blanks = [code for code, text in enumerate(self.texts or []) if not text]
        return np.isnan(self.values) | np.isin(self.values, blanks)

    def take(self, positions: NDArray[np.intp], axis: int) -> "Array":
        picked = {at: own[positions] for at, own in self.indexes.items() if at == axis}
        values = self.values.take(positions, axis)
        return replace(self, values=values, indexes=self.indexes | picked)


def is_polars(value: object, kind: str) -> bool:
    own = type(value)
    return own.__module__.startswith("polars.") and own.__name__ == kind


def to_array(name: str, value: Any, dims: list[str | None] | None = None) -> Array:
    """`dims` are the model's names for the axes, which a `DataArray` may also have."""
    try:
        return _with_indexes(value, dims or [])
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"`{name}` cannot be data: {error}") from error


def _with_indexes(value: Any, dims: list[str | None]) -> Array:
    if isinstance(value, xr.DataArray):
        if len(dims) == value.ndim and set(dims) == set(value.dims):
            value = value.transpose(*dims)
        known = value.indexes
        indexes = {at: known[dim] for at, dim in enumerate(value.dims) if dim in known}
        names = tuple(map(str, value.dims))
        return replace(_of_values(value.variable.data), indexes=indexes, dims=names)
    if isinstance(value, pd.Series):
        return replace(_of_values(value.array), indexes={0: value.index})
    if isinstance(value, pd.DataFrame):
        return replace(_of_values(value.to_numpy()), indexes=dict(enumerate(value.axes)))
    if is_polars(value, "DataFrame"):
        return replace(_of_values(value.to_numpy()), indexes={1: pd.Index(value.columns)})
    if is_polars(value, "Series"):
        return _of_polars(value)
    return _of_values(value.array if isinstance(value, pd.Index) else value)


def _of_polars(series: Any) -> Array:
    kind = type(series.dtype).__name__
    if kind == "Enum":
        levels = series.dtype.categories.to_list()
        return _of_values(pd.Categorical(series.to_list(), levels, ordered=True))
    if kind == "Categorical":
        return _of_values(pd.Categorical(series.to_list()))
    # NumPy has no lists, and would give times in UTC.
    is_beyond_numpy = kind == "List" or getattr(series.dtype, "time_zone", None)
    return _of_values(series.to_list() if is_beyond_numpy else series.to_numpy())


def _of_values(value: Any) -> Array:
    if isinstance(value, pd.Categorical):
        return Array(
            np.where(value.codes < 0, np.nan, value.codes.astype(np.float64)),
            to_labels(value.categories),
            ordered=bool(value.ordered),
            kind=kind_of(value.categories),
        )
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(np.ma.getmaskarray(value), np.array(None), value.data)
    values = np.asarray(value)
    if values.dtype.kind in "US" and not isinstance(value, np.ndarray):
        # NumPy would make text of any number or NaN among the strings of a list.
        values = np.asarray(value, dtype=object)
    if values.dtype.kind in "biuf":
        return Array(np.array(values, dtype=np.float64, order="C"))
    flat, gaps = values.ravel(), np.asarray(pd.isna(values.ravel()))
    kind = pd.api.types.infer_dtype(flat[~gaps]) if not gaps.all() else "empty"
    # A frame of dummies and measurements has both booleans and numbers.
    is_mixed = kind.startswith("mixed")
    if kind in _NUMBERS or (
        is_mixed and all(isinstance(item, Real | np.bool_) for item in flat[~gaps])
    ):
        numbers = np.full(flat.shape, np.nan)
        numbers[~gaps] = flat[~gaps]
        return Array(numbers.reshape(values.shape))
    if kind in _DURATIONS:
        days = pd.to_timedelta(flat) / pd.Timedelta(days=1)
        return Array(days.to_numpy().reshape(values.shape))
    if kind not in {"string", "bytes", "period", "interval", *_DATES}:
        types = sorted({type(item).__name__ for item in flat[~gaps]})
        raise TypeError(
            f"it holds {' and '.join(types)}, not only numbers, text or dates"
        )
    codes, distinct = pd.factorize(flat)
    positions = np.where(codes < 0, np.nan, codes).reshape(values.shape)
    labels, is_dates = to_labels(distinct), kind in _DATES
    return Array(positions, labels, is_dates=is_dates, kind=kind_of(pd.Index(distinct)))
