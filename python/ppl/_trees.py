"""Traces between the library and xarray."""

import json
import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import xarray as xr

from ._labels import Kinds, from_labels, kind_of, to_labels

_MISSING_INTEGER = np.iinfo(np.int64).min
_LEADING = ("chain", "draw")


def to_tree(trace: dict[str, Any]) -> xr.DataTree:
    groups = {group["name"]: to_dataset(group) for group in trace["groups"]}
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=trace["attributes"]), **groups})


def typed_tree(tree: xr.DataTree, kinds: Kinds) -> xr.DataTree:
    """Gives labels the types that they had in the data. The library has only text."""
    if not kinds:
        return tree
    for name, child in dict(tree.children).items():
        tree[name] = xr.DataTree(typed(child.to_dataset(), kinds))
    return tree


def typed(values: xr.Dataset, kinds: Kinds) -> xr.Dataset:
    indexes = values.indexes
    texts = [dim for dim in kinds if dim in indexes and indexes[dim].dtype.kind in "OUT"]
    return values.assign_coords(
        {dim: from_labels(indexes[dim], kinds[dim]).to_numpy() for dim in texts}
    )


def kinds_in(tree: xr.DataTree) -> Kinds:
    indexes = [own for child in tree.children.values() for own in child.indexes.items()]
    return {str(dim): kind for dim, index in indexes if (kind := kind_of(index))}


def to_dataset(group: dict[str, Any]) -> xr.Dataset:
    coords = {
        dim: np.array(values, dtype=object) if isinstance(values, list) else values
        for dim, values in group["coordinates"].items()
    }
    variables = {array["name"]: _to_variable(array) for array in group["arrays"]}
    return xr.Dataset(variables, coords, group["attributes"])


def _to_variable(array: dict[str, Any]) -> xr.Variable:
    values, encoding = array["values"], {}
    attrs = {"long_name": array["long_name"]} if array["long_name"] else {}
    if values.dtype == np.int64 and values.min(initial=0) == _MISSING_INTEGER:
        # This is how xarray reads integers that have gaps, and how it knows them again.
        values = np.where(values == _MISSING_INTEGER, np.nan, values)
        encoding = {"dtype": np.dtype(np.int64), "_FillValue": _MISSING_INTEGER}
    return xr.Variable(array["dims"], values, attrs, encoding)


def from_tree(
    tree: xr.DataTree, is_wanted: Callable[[str], bool] = lambda _: True
) -> dict[str, Any]:
    manifest = json.loads(tree.attrs.get("ppl_manifest", '{"groups": []}'))
    entries = {entry["node"]: entry for entry in manifest["groups"]}
    groups = [
        _from_dataset(name, child.to_dataset(), entries.get(name))
        for name, child in tree.children.items()
        if is_wanted(name)
    ]
    return {"attributes": _plain(tree.attrs), "groups": groups}


def _from_dataset(
    name: str, dataset: xr.Dataset, entry: dict[str, Any] | None
) -> dict[str, Any]:
    # Selecting one chain or one draw drops its axis.
    dropped = [dim for dim in _LEADING if dim in dataset.coords and not dataset[dim].ndim]
    dataset = dataset.expand_dims(dropped) if dropped else dataset
    orders = _orders_of_axes(entry) if entry else {}
    arrays = [
        _from_variable(str(own), dataset.variables[own], orders.get(own, []))
        for own in dataset.data_vars
        if dataset.variables[own].dtype.kind in "biuf"
    ]
    coordinates = {
        str(dim): index.to_numpy(np.int64)
        if index.dtype.kind in "iu"
        else to_labels(index)
        for dim, index in dataset.indexes.items()
        if dim in dataset.dims
    }
    attributes = _plain(dataset.attrs)
    return dict(name=name, attributes=attributes, coordinates=coordinates, arrays=arrays)


def _orders_of_axes(entry: dict[str, Any]) -> dict[Hashable, list[str]]:
    nodes = {dim["name"]: dim["node"] for dim in entry["dims"]}
    return {own["node"]: [nodes[dim] for dim in own["dims"]] for own in entry["arrays"]}


def _from_variable(name: str, variable: xr.Variable, order: list[str]) -> dict[str, Any]:
    if set(order) != set(variable.dims):
        order = [dim for dim in _LEADING if dim in variable.dims]
    values = variable.transpose(*order, ...).to_numpy()
    dims = [*order, *(str(dim) for dim in variable.dims if dim not in order)]
    if values.dtype.kind == "f" and variable.encoding.get("dtype") == np.int64:
        gaps = np.isnan(values)
        whole = np.where(gaps, 0, values)
        if np.isfinite(whole).all() and (whole == np.round(whole)).all():
            values = np.where(gaps, _MISSING_INTEGER, whole.astype(np.int64))
    return {"name": name, "dims": dims, "values": values}


def _plain(value: Any) -> Any:
    """Attributes as JSON. Files give them back as NumPy's types."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    is_finite = isinstance(value, float) and math.isfinite(value)
    return value if is_finite or isinstance(value, int | str) else str(value)
