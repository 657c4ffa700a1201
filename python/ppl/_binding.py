"""Turns a `Data` into a request for one model, and gives dimensions their labels."""

from typing import Any

import numpy as np
import pandas as pd

from ._arrays import Array, to_array
from ._data import Data, Entry
from ._errors import DataError
from ._labels import is_positions, to_labels

Step = dict[str, Any]


def to_steps(data: Data, header: dict[str, Any]) -> list[Step]:
    binding = _Binding(data, header)
    steps = binding.convert(data, is_main=True)
    if not any(step["step"] == "pivot" for step in steps):
        for dim in header["dims"]:
            steps += binding.label(dim, steps)
    return steps


def _mentioned(data: Data) -> set[str]:
    names: set[str] = set()
    for step in data._steps:
        if isinstance(step, dict) and step["step"] != "labels":
            for value in step.values():
                if isinstance(value, Data):
                    names |= _mentioned(value)
                elif isinstance(value, str | list):
                    names.update([value] if isinstance(value, str) else value)
    return names


class _Binding:
    def __init__(self, data: Data, header: dict[str, Any]) -> None:
        self.dims = header["dims"]
        self.declared = {argument["name"]: argument for argument in header["data"]}
        self.wanted = {*self.declared, *self.dims, *_mentioned(data)}
        # The main table's arrays under their final names, each with its step.
        self.arrays: dict[str, tuple[Array, Step]] = {}

    def convert(self, data: Data, *, is_main: bool) -> list[Step]:
        steps: list[Step] = []
        for step in data._steps:
            if isinstance(step, Entry):
                steps += self._convert_entry(step, is_main)
            elif "table" in step:
                steps.append(step | {"table": self.convert(step["table"], is_main=False)})
            else:
                steps.append(step)
                if is_main and step["step"] in ("rename", "without"):
                    moved = self.arrays.pop(step["name"], None)
                    if moved and "to" in step:
                        self.arrays[step["to"]] = moved
        return steps

    def _convert_entry(self, entry: Entry, is_main: bool) -> list[Step]:
        name = entry.name
        if name not in self.wanted or (entry.is_column and name in self.dims):
            # Messages list its name, and suggest it for one that is misspelt.
            return [{"step": "with", "name": name, "value": []}]
        if name in self.dims and np.ndim(entry.value) == 1:
            labels = pd.Index(entry.value)
            if is_positions(labels):
                return [{"step": "dim", "name": name, "extent": len(labels)}]
            return [{"step": "labels", "name": name, "labels": to_labels(labels)}]
        array = to_array(name, entry.value, self.declared.get(name, {}).get("axes"))
        step = dict(
            step="with", name=name, value=array.to_request(), ordered=array.ordered
        )
        if is_main:
            self.arrays[name] = (array, step)
        is_dated = array.is_dates and array.values.ndim == 1
        return [step, {"step": "dates", "name": name}] if is_dated else [step]

    def _indexes_along(self, dim: str) -> list[tuple[str, int, pd.Index]]:
        return [
            (name, axis, array.indexes[axis])
            for name, (array, _) in self.arrays.items()
            for axis, own in enumerate(self.declared.get(name, {}).get("axes", []))
            if own == dim and axis in array.indexes
        ]

    def label(self, dim: str, steps: list[Step]) -> list[Step]:
        """What the indexes and coordinates of the arrays along `dim` add to the steps."""
        along = self._indexes_along(dim)
        telling = [found for found in along if not is_positions(found[2])]
        if not telling:
            return []
        name, axis, index = telling[0]
        for other, _, its in along:
            if _conflict(index, its):
                raise DataError(
                    f"`{name}` and `{other}` both run along `{dim}`, but their indexes "
                    f"differ: {_first_few(index)} and {_first_few(its)}. Align them, or "
                    "pass `.to_numpy()` to match them by position"
                )
        if isinstance(index, pd.MultiIndex) or not index.is_unique or index.hasnans:
            return []

        def is_said(step: str, *names: str) -> bool:
            return any(own["step"] == step and own["name"] in names for own in steps)

        pointers = [own for own, info in self.declared.items() if info["indexes"] == dim]
        numeric = [
            own
            for own in pointers
            if own in self.arrays and self.arrays[own][0].texts is None
            if not is_said("categorical", own) and not is_said("one_based", own)
        ]
        is_whole = index.dtype.kind in "iu"
        if is_whole and numeric:
            raise DataError(
                f"`{name}` has the index {_first_few(index)}, so the numbers in "
                f"`{numeric[0]}` could be those labels or positions from 0. For labels, "
                f"use `ppl.Data(..).categorical({numeric[0]!r})`; for positions, pass "
                f"`{name}` as `.to_numpy()`"
            )
        is_counted = is_whole and any(is_said("one_based", own) for own in pointers)
        if is_counted and not is_positions(index - 1):
            raise DataError(
                f"`{dim}` is counted from 1, but `{name}` has the index "
                f"{_first_few(index)}: sort it, or pass it as `.to_numpy()`"
            )
        # What is left of a frame's own numbers after filtering names nothing.
        if is_counted or (is_whole and index.name is None and not pointers):
            return []
        labels = to_labels(index)
        stated = [
            own
            for own in steps
            if own["step"] == "labels" and own["name"] in (dim, *pointers)
        ]
        if stated and is_whole and not set(labels) & set(stated[-1]["labels"]):
            return []
        if stated and stated[-1]["labels"] != labels:
            raise DataError(
                f"`{name}` has the index {_first_few(index)}, but the labels of `{dim}` "
                f"are {_first_few(pd.Index(stated[-1]['labels']))}: put them in one order"
            )
        textual = [
            own for own in pointers if own in self.arrays and self.arrays[own][0].texts
        ]
        for own in textual:
            self._require_covered(own, name, labels)
        if textual:
            # The library weighs this order against that of any categories.
            self.arrays[name][1]["axis_names"] = [None] * axis + [labels]
        return (
            []
            if textual or stated
            else [{"step": "labels", "name": dim, "labels": labels}]
        )

    def _require_covered(self, pointer: str, name: str, labels: list[str]) -> None:
        array, known = self.arrays[pointer][0], {"", *labels}
        for code in pd.unique(array.values[~np.isnan(array.values)]):
            if array.texts and (text := array.texts[int(code)]) not in known:
                raise DataError(
                    f"`{pointer}` has {text!r}, which the index of `{name}` lacks"
                )


def _conflict(index: pd.Index, other: pd.Index) -> bool:
    """Plain positions say nothing, unless the other index is the same ones shuffled."""
    if len(index) != len(other) or index.equals(other):
        return False
    if is_positions(other):
        return index.dtype.kind in "iu" and is_positions(index.sort_values())
    return to_labels(index) != to_labels(other)


def _first_few(index: pd.Index) -> str:
    return "[" + ", ".join(to_labels(index[:5]) + [".."] * (len(index) > 5)) + "]"
