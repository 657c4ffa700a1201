"""Turns a `Data` into a request for one model."""

from typing import Any

import numpy as np
import pandas as pd

from ._arrays import to_array
from ._data import Data, Entry
from ._dimensions import Dimension, Given, Step
from ._labels import Kinds, is_positions, to_labels


def to_steps(data: Data, header: dict[str, Any]) -> tuple[list[Step], Kinds]:
    """Also gives the kind of label that each dimension has, where that is not text."""
    binding = _Binding(data, header)
    steps = binding.convert(data, is_main=True)
    if any(step["step"] == "pivot" for step in steps):
        return steps, {}
    kinds = {}
    for name in header["dims"]:
        dimension = Dimension(name, binding.declared, binding.arrays, steps)
        if kind := dimension.label(binding.listed, binding.knows_rows):
            kinds[name] = kind
    return steps, kinds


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
        # The main table's arrays, under their final names.
        self.arrays: dict[str, Given] = {}
        # The labels that the user lists, by the dimension or the `Idx` that they name.
        self.listed: dict[str, pd.Index] = {}
        self.knows_rows = True

    def convert(self, data: Data, *, is_main: bool) -> list[Step]:
        steps: list[Step] = []
        for step in data._steps:
            if isinstance(step, Entry):
                steps += self._convert_entry(step, is_main)
            elif "table" in step:
                steps.append(step | {"table": self.convert(step["table"], is_main=False)})
            elif step["step"] == "labels":
                steps.append(self._list(step["name"], step["labels"]))
            else:
                steps.append(step)
                if is_main:
                    self._follow(step)
        return steps

    def _list(self, name: str, labels: pd.Index) -> Step:
        self.listed[name] = labels
        return {"step": "labels", "name": name, "labels": to_labels(labels)}

    def _follow(self, step: Step) -> None:
        """Does to `arrays` what the library will do to its entries."""
        if step["step"] in ("rename", "without"):
            moved = self.arrays.pop(step["name"], None)
            if moved and "to" in step:
                self.arrays[step["to"]] = moved
        elif step["step"] == "drop_missing":
            self._drop_missing(step["names"])

    def _drop_missing(self, names: list[str]) -> None:
        columns = [self.arrays[name].array for name in names if name in self.arrays]
        shapes = {column.values.shape for column in columns}
        if len(columns) < len(names) or len(shapes) != 1 or len(min(shapes)) != 1:
            self.knows_rows = False
            return
        kept = np.flatnonzero(~np.any([column.gaps() for column in columns], axis=0))
        for name, given in self.arrays.items():
            if given.array.values.shape[:1] in shapes:
                self.arrays[name] = Given(
                    given.array.take(kept, 0), given.step, is_cut=True
                )

    def _convert_entry(self, entry: Entry, is_main: bool) -> list[Step]:
        name = entry.name
        if name not in self.wanted or (entry.is_column and name in self.dims):
            # Messages list its name, and suggest it for one that is misspelt.
            return [{"step": "with", "name": name, "value": []}]
        if name in self.dims and np.ndim(entry.value) == 1:
            labels = pd.Index(entry.value)
            if is_positions(labels):
                return [{"step": "dim", "name": name, "extent": len(labels)}]
            return [self._list(name, labels)]
        array = to_array(name, entry.value, self.declared.get(name, {}).get("axes"))
        step = dict(
            step="with", name=name, value=array.to_request(), ordered=array.ordered
        )
        if is_main:
            self.arrays[name] = Given(array, step)
        is_dated = array.is_dates and array.values.ndim == 1
        return [step, {"step": "dates", "name": name}] if is_dated else [step]
