"""Values that a request gives to variables: starts, conditions and interventions."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ._arrays import to_array
from ._errors import RequestError
from ._labels import first_few, from_labels, is_positions, is_shuffled, to_labels
from ._options import Unconstrained


class Settings:
    """Puts each labelled value in the order of the model's own labels."""

    def __init__(self, header: dict[str, Any], description: dict[str, Any]) -> None:
        self._labels = {dim["name"]: dim["labels"] for dim in description["dims"]}
        self._dims = {own["name"]: own["axes"] for own in header["data"]}
        self._dims |= {own["name"]: own["dims"] for own in description["variables"]}

    def value(self, name: str, value: Any) -> Any:
        dims = self._dims.get(name, [])
        array = to_array(name, value, dims)
        for axis, index in array.indexes.items():
            labels = self._labels.get(dims[axis]) if axis < len(dims) else None
            if labels is None or is_positions(index):
                _refuse_shuffled(name, index, labels)
                continue
            own = pd.Index(to_labels(index))
            if sorted(own) != sorted(labels):
                odd = sorted(set(own) ^ set(labels)) or own[own.duplicated()]
                raise RequestError(
                    f"the value for `{name}` needs each label of `{dims[axis]}` once, "
                    f"and no other, but that fails for {odd[0]!r}"
                )
            array = array.take(own.get_indexer(labels), axis)
        return array.to_request()

    def values(self, values: Mapping[str, Any] | None) -> dict[str, Any]:
        return {name: self.value(name, own) for name, own in _items(values)}

    def starts(self, initvals: Any) -> Any:
        if isinstance(initvals, list | tuple):
            return [self.starts(own) for own in initvals]
        return {name: self._start(name, own) for name, own in _items(initvals)}

    def _start(self, name: str, start: Any) -> Any:
        if isinstance(start, Unconstrained):
            return {"unconstrained": to_array(name, start.coordinates).to_request()}
        return start if isinstance(start, str) else self.value(name, start)


def _refuse_shuffled(name: str, index: pd.Index, labels: list[str] | None) -> None:
    """One side counts from 0, and may or may not mean the other's numbers by that."""
    fitted = pd.RangeIndex(len(index)) if labels is None else pd.Index(labels)
    if is_shuffled(index if labels is None else from_labels(fitted, "integer")):
        raise RequestError(
            f"the value for `{name}` has the index {first_few(index)}, but the model has "
            f"{first_few(fitted)}. Align them, or pass `.to_numpy()` to match them by "
            "position"
        )


def _items(values: object) -> list[tuple[str, Any]]:
    if values is None:
        return []
    if not isinstance(values, Mapping):
        raise RequestError(f"values are given in a dict, not a {type(values).__name__}")
    return list(values.items())
