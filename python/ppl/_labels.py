"""Python's values as labels, spelt as ppl spells those that it reads, and back."""

import datetime
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

# What labels were before they became text.
Kind: TypeAlias = Literal["integer", "real", "date"]
Kinds: TypeAlias = dict[str, Kind]

_KINDS: Kinds = {
    "integer": "integer",
    "floating": "real",
    "datetime64": "date",
    "datetime": "date",
    "date": "date",
}
_TYPES = {"integer": "int64", "real": "float64", "date": "datetime64[ns]"}


def to_label(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value + 0.0, trim="-")
    if isinstance(value, np.datetime64 | datetime.date):
        moment = pd.Timestamp(value)
        is_day = moment.tz is None and moment == moment.normalize()
        return moment.date().isoformat() if is_day else moment.isoformat(sep=" ")
    return str(value)


def to_labels(values: Iterable[object]) -> list[str]:
    if isinstance(values, pd.Index) and values.dtype.kind in "iu":
        return list(map(str, values.tolist()))
    return [to_label(value) for value in values]


def kind_of(labels: pd.Index) -> Kind | None:
    if isinstance(labels, pd.CategoricalIndex):
        labels = labels.categories
    # netCDF has no time zones.
    return None if getattr(labels, "tz", None) else _KINDS.get(labels.inferred_type)


def from_labels(labels: pd.Index, kind: Kind) -> pd.Index:
    """They stay text unless they can be spelt the same again."""
    try:
        if kind == "date":
            typed = pd.to_datetime(labels, format="ISO8601").astype(_TYPES[kind])
        else:
            typed = labels.astype(_TYPES[kind])
    except (TypeError, ValueError, OverflowError):
        return labels
    return typed if to_labels(typed) == labels.tolist() else labels


def first_few(index: pd.Index) -> str:
    return "[" + ", ".join(to_labels(index[:5]) + [".."] * (len(index) > 5)) + "]"


def is_positions(index: pd.Index) -> bool:
    """Whether it only counts from 0, as an index does unless it is given another."""
    return index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))


def is_shuffled(index: pd.Index) -> bool:
    """Whether it is those positions in another order, as after sorting a frame."""
    is_whole = index.dtype.kind in "iu"
    return is_whole and not is_positions(index) and is_positions(index.sort_values())
