"""Python's values as labels, spelt as ppl spells those that it reads from a file."""

import datetime
from collections.abc import Iterable

import numpy as np
import pandas as pd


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
    return [to_label(value) for value in values]


def is_positions(index: pd.Index) -> bool:
    """Whether it only counts from 0, as an index does unless it is given another."""
    return index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))
