"""Gives a dimension its labels, from the indexes of the arrays that run along it.

pandas and xarray match by label and the model by position, so this refuses whatever the
two would read differently.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ._arrays import Array
from ._errors import DataError
from ._labels import Kind, first_few, is_positions, is_shuffled, kind_of, to_labels

Step: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Given:
    """An array, and the step that hands it to the library."""

    array: Array
    step: Step
    # Whether the library drops some of the step's rows, which `array` already lacks.
    is_cut: bool = False


class Dimension:
    def __init__(
        self,
        name: str,
        declared: dict[str, Any],
        arrays: dict[str, Given],
        steps: list[Step],
    ) -> None:
        self.name, self.arrays, self.steps = name, arrays, steps
        # The data that is declared as its `Idx`.
        self.pointers = [own for own, info in declared.items() if info["indexes"] == name]
        # Some of these may come from a file or a step, and are then not among `arrays`.
        self.declared_axes = [
            (own, axis)
            for own, info in declared.items()
            for axis, dim in enumerate(info["axes"])
            if dim == name
        ]
        self.spanning = [
            found for own in arrays for found in self.declared_axes if found[0] == own
        ]

    def label(self, listed: dict[str, pd.Index], knows_rows: bool) -> Kind | None:
        """Adds to the steps, and gives the kind of the labels that will result."""
        self._refuse_transposed()
        names = [self.name, *self.pointers]
        stated = next((listed[own] for own in names if own in listed), None)
        if stated is None:
            self._follow_categories()
        elif stated.dtype.kind in "iu":
            self._match_numbers(stated)
        found = self._telling_index() if knows_rows or self.pointers else None
        is_taken = found is not None and self._take(*found, stated)
        if stated is not None:
            return kind_of(stated)
        if found is not None and is_taken:
            return kind_of(found[2])
        for own, array in self._given_pointers():
            if array.texts is not None:
                return array.kind
            is_key = any(step.get("key") == own for step in self.steps)
            if is_key or self._is_said("categorical", own):
                return "integer"
        return None

    def _is_said(self, step: str, *names: str) -> bool:
        return any(own["step"] == step and own["name"] in names for own in self.steps)

    def _given_pointers(self) -> list[tuple[str, Array]]:
        return [(n, self.arrays[n].array) for n in self.pointers if n in self.arrays]

    def _bare_numbers(self) -> list[tuple[str, Array]]:
        """The pointers that would be read as positions from 0."""
        return [
            (own, array)
            for own, array in self._given_pointers()
            if array.texts is None
            if not self._is_said("categorical", own)
            if not self._is_said("one_based", own)
        ]

    def _indexes(self) -> list[tuple[str, int, pd.Index]]:
        return [
            (name, axis, self.arrays[name].array.indexes[axis])
            for name, axis in self.spanning
            if axis in self.arrays[name].array.indexes
        ]

    def _refuse_transposed(self) -> None:
        """The shape of a square array cannot show this, but xarray's names can."""
        named = [(own, self.arrays[own].array.dims, at) for own, at in self.spanning]
        named = [(own, dims, at) for own, dims, at in named if at < len(dims)]
        for name, dims, _ in named:
            here = {dims[at] for own, _, at in named if own == name}
            elsewhere = {its[at] for own, its, at in named if own != name} | {self.name}
            if (misplaced := elsewhere & set(dims) - here) and not elsewhere & here:
                raise DataError(
                    f"`{name}` has the dims {dims}, so `{min(here)}` would be the "
                    f"model's `{self.name}`, which elsewhere is `{min(misplaced)}`: "
                    "transpose it"
                )

    def _follow_categories(self) -> None:
        """Sorts labelled arrays as a categorical is, where someone chose its order."""
        chosen = [
            array.texts
            for _, array in self._given_pointers()
            if array.texts and array.ordered is not None
            if array.ordered or array.texts != sorted(array.texts)
        ]
        indexes = self._indexes()
        # An array without labels could be in either order, so the library refuses it.
        if not chosen or len(indexes) < len(self.declared_axes):
            return
        for name, _, index in indexes:
            if self.arrays[name].is_cut or sorted(to_labels(index)) != sorted(chosen[0]):
                return
        for name, axis, index in indexes:
            given = self.arrays[name]
            order = pd.Index(to_labels(index)).get_indexer(chosen[0])
            self.arrays[name] = Given(given.array.take(order, axis), given.step)
            given.step["value"] = self.arrays[name].array.to_request()

    def _match_numbers(self, labels: pd.Index) -> None:
        """Numbers are labels if they can only be that, and likewise positions."""
        for name, array in self._bare_numbers():
            values = pd.unique(array.values[~array.gaps()])
            if is_positions(labels) or not np.isin(values, labels).all():
                continue
            if len(values) and np.isin(values, np.arange(len(labels))).all():
                cause = f"the labels of `{self.name}` are {first_few(labels)}"
                raise _ambiguity(cause, name, "give the labels as text")
            self.steps.append({"step": "categorical", "name": name})

    def _telling_index(self) -> tuple[str, int, pd.Index] | None:
        """The first that can be labels, if all agree with it."""
        indexes = self._indexes()
        found = next((own for own in indexes if not is_positions(own[2])), None)
        if found is None:
            return None
        name, _, index = found
        for other, _, its in indexes:
            if _conflict(index, its):
                raise DataError(
                    f"`{name}` and `{other}` both run along `{self.name}`, but their "
                    f"indexes differ: {first_few(index)} and {first_few(its)}. Align "
                    "them, or pass `.to_numpy()` to match them by position"
                )
        is_usable = not isinstance(index, pd.MultiIndex) and index.is_unique
        return found if is_usable and not index.hasnans else None

    def _take(
        self, name: str, axis: int, index: pd.Index, stated: pd.Index | None
    ) -> bool:
        """Whether the index gives the labels."""
        is_whole, labels = index.dtype.kind in "iu", to_labels(index)
        if is_whole and (numeric := self._bare_numbers()):
            cause = f"`{name}` has the index {first_few(index)}"
            raise _ambiguity(cause, numeric[0][0], f"pass `{name}` as `.to_numpy()`")
        if is_whole and self._is_said("one_based", *self.pointers):
            if not is_positions(index - 1):
                raise DataError(
                    f"`{self.name}` is counted from 1, but `{name}` has the index "
                    f"{first_few(index)}: sort it, or pass it as `.to_numpy()`"
                )
            return False
        if stated is not None and to_labels(stated) != labels:
            # What is left of a frame's own numbers after filtering contradicts nothing.
            if is_whole and not set(labels) & set(to_labels(stated)):
                return False
            raise DataError(
                f"`{name}` has the index {first_few(index)}, but the labels of "
                f"`{self.name}` are {first_few(stated)}: put them in one order"
            )
        textual = [(own, array) for own, array in self._given_pointers() if array.texts]
        for pointer, array in textual:
            _require_covered(pointer, array, name, labels)
        if textual:
            # The library weighs this order against that of any categories.
            names = self.arrays[name].step.setdefault("axis_names", [])
            names += [None] * (axis + 1 - len(names))
            names[axis] = labels
        elif stated is None:
            self.steps.append({"step": "labels", "name": self.name, "labels": labels})
        return True


def _ambiguity(cause: str, pointer: str, for_positions: str) -> DataError:
    return DataError(
        f"{cause}, so the numbers in `{pointer}` could be those labels or positions from "
        f"0. For labels, use `ppl.Data(..).categorical({pointer!r})`; for positions, "
        f"{for_positions}"
    )


def _require_covered(pointer: str, array: Array, name: str, labels: list[str]) -> None:
    known = set(labels)
    for code in pd.unique(array.values[~array.gaps()]):
        if array.texts and (text := array.texts[int(code)]) not in known:
            raise DataError(
                f"`{pointer}` has {text!r}, which the index of `{name}` lacks"
            )


def _conflict(index: pd.Index, other: pd.Index) -> bool:
    """Plain positions say nothing, unless the other index is the same ones shuffled."""
    if len(index) != len(other) or index.equals(other):
        return False
    if is_positions(other):
        return is_shuffled(index)
    return to_labels(index) != to_labels(other)
