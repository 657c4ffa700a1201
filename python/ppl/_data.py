"""Named arrays, and the steps that prepare them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from ._arrays import is_polars
from ._errors import DataError, StorageError
from ._labels import to_label
from ._options import Names, listed

# The cargo feature that reads a file that begins so.
_SIGNATURES = {
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
    b"PAR1": "parquet",
    b"ARROW1": "arrow",
    b"\xff\xff\xff\xff": "arrow",
    b"\x1f\x8b": "gzip",
}


@dataclass(frozen=True)
class Entry:
    """A value as the user gave it. It is converted only if a model needs it."""

    name: str
    value: Any
    is_column: bool = False


class Data:
    """Named arrays for `bind`, from anything that it takes.

    Each method gives a new `Data`. Their mistakes are reported when it is bound.
    """

    def __init__(self, source: Any = None, /, **arrays: Any) -> None:
        self._steps: list[Entry | dict[str, Any]] = [
            *_steps_of(source),
            *_steps_of(arrays),
        ]
        self._features = _features_of(self._steps)

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        *,
        delimiter: str | None = None,
        decimal: str | None = None,
        header_line: int | None = None,
        data_lines: tuple[int | None, int | None] | None = None,
        column_names: Names | None = None,
        missing: Names | None = None,
        keep_empty_rows: bool | None = None,
        sheet: str | None = None,
        expansion_limit: int | None = None,
    ) -> "Data":
        """Reads a file with options. `data_lines` is the first and the last, from 1."""
        options: dict[str, Any] = dict(
            delimiter=delimiter,
            decimal=decimal,
            header_line=header_line,
            data_lines=data_lines,
            column_names=listed(column_names),
            missing=listed(missing),
            keep_empty_rows=keep_empty_rows,
            sheet=sheet,
            expansion_limit=expansion_limit,
        )
        return cls()._then(**_reading(path), **options)

    def _then(self, step: str, **fields: Any) -> "Data":
        data = Data()
        data._steps = [*self._steps, {"step": step, **fields}]
        data._features = _features_of(data._steps)
        return data

    def without(self, name: str) -> "Data":
        """Drops an entry, for example observed data before a prior check."""
        return self._then("without", name=name)

    def rename(self, name: str, to: str) -> "Data":
        """Gives an entry another name."""
        return self._then("rename", name=name, to=to)

    def one_based(self, name: str) -> "Data":
        """Says that an entry counts from 1."""
        return self._then("one_based", name=name)

    def categorical(self, name: str) -> "Data":
        """Says that an entry holds labels, though they look like numbers."""
        return self._then("categorical", name=name)

    def dim(self, name: str, extent: int) -> "Data":
        """Gives the extent of a dimension."""
        return self._then("dim", name=name, extent=extent)

    def labels(self, dim: str, labels: Iterable[object]) -> "Data":
        """Gives the labels of a dimension, in order."""
        return self._then("labels", name=dim, labels=pd.Index(list(labels)))

    def matrix(self, name: str, columns: Names) -> "Data":
        """Adds a matrix whose columns are these entries."""
        return self._then("matrix", name=name, columns=listed(columns))

    def dummies(self, name: str, columns: Names) -> "Data":
        """Adds a matrix of dummies, which a prediction codes as the fit did."""
        return self._then("dummies", name=name, columns=listed(columns))

    def join(self, table: Any, key: str) -> "Data":
        """Adds a table with one row for each group, matched by the labels in `key`."""
        return self._then("join", table=Data(table), key=key)

    def drop_missing(self, names: Names) -> "Data":
        """Drops the rows in which any of these entries is missing."""
        return self._then("drop_missing", names=listed(names))

    def dates(self, name: str, format: str | None = None) -> "Data":
        """Reads text as dates, which are labels in time order."""
        return self._then("dates", name=name, format=format)

    def days_since(self, name: str, origin: object) -> "Data":
        """Replaces dates by the days since `origin`."""
        return self._then("days_since", name=name, origin=to_label(origin))

    def pivot(self, values: str, rows: str, columns: str) -> "Data":
        """Makes a matrix of a long table."""
        return self._then("pivot", values=values, rows=rows, columns=columns)


def _steps_of(source: Any) -> list[Entry | dict[str, Any]]:
    if source is None:
        return []
    if isinstance(source, Data):
        return source._steps
    if isinstance(source, str | os.PathLike):
        return [_reading(source)]
    if isinstance(source, pd.DataFrame):
        return [*_columns_of(source)]
    if is_polars(source, "DataFrame"):
        return [Entry(column.name, column, is_column=True) for column in source]
    if isinstance(source, xr.Dataset):
        return [Entry(str(name), source[name]) for name in source.variables]
    if isinstance(source, Mapping):
        return [Entry(str(name), value) for name, value in source.items()]
    raise DataError(
        "data is a pandas or Polars frame, an xarray Dataset, a dict or a file's path, "
        f"not a {type(source).__name__}; give single arrays by name"
    )


def _columns_of(frame: pd.DataFrame) -> list[Entry]:
    """A named index is a column too."""
    names = [name for name in frame.index.names if name is not None]
    levels = {name: frame.index.get_level_values(name) for name in names}
    # A name that occurs twice gives a matrix, which no column of a model accepts.
    columns = {name: frame[name] for name in frame.columns}
    return [Entry(str(name), own, True) for name, own in (levels | columns).items()]


def _reading(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The content is kept, since later requests and other machines must see the same."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise StorageError(f"cannot read {os.fspath(path)}: {error.strerror}") from error
    return {"step": "parse", "name": os.fspath(path), "buffer": content}


def _features_of(steps: list[Entry | dict[str, Any]]) -> frozenset[str]:
    features: set[str] = set()
    for step in steps:
        if isinstance(step, dict):
            head = step.get("buffer", b"")[:8]
            features |= {
                own for mark, own in _SIGNATURES.items() if head.startswith(mark)
            }
            features |= step["table"]._features if "table" in step else set()
    return frozenset(features)
