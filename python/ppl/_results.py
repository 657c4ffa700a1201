"""Results that are not traces."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import xarray as xr

from . import _trees
from ._errors import warn
from ._labels import Kinds
from ._wording import in_python


@dataclass(frozen=True, kw_only=True)
class Mode:
    """The highest point that `optimise` found."""

    point: dict[str, Any]
    log_density: float
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Problem:
    """One thing that is wrong with a run. `kind` is such as "Divergences" or "RHat"."""

    kind: str
    finding: str
    advice: str
    elements: list[str]
    chains: list[int]


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict:
    """The problems that a trace shows, the gravest first."""

    problems: list[Problem]
    _text: str

    @property
    def is_ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.is_ok

    def __repr__(self) -> str:
        return self._text


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Loo:
    """How well a fit predicts each observation from all the others."""

    elpd: float
    se: float
    p_loo: float
    pointwise: xr.DataArray
    pareto_k: xr.DataArray
    warnings: list[str]
    # What `compare` hands back to the library.
    _reply: dict[str, Any] = field(repr=False)

    def __repr__(self) -> str:
        return in_python(self._reply["text"])


def to_loo(reply: dict[str, Any], kinds: Kinds) -> Loo:
    for warning in reply["warnings"]:
        warn(warning)
    rows = _trees.to_dataset(reply["arrays"]["groups"][0]).copy(deep=True)
    rows = _trees.typed(rows, kinds)
    return Loo(
        elpd=reply["elpd"],
        se=float("nan") if reply["se"] is None else reply["se"],
        p_loo=reply["p_loo"],
        pointwise=rows["elpd"],
        pareto_k=rows["pareto_k"],
        warnings=reply["warnings"],
        _reply=reply,
    )


def to_frame(columns: dict[str, Any], order: str) -> pd.DataFrame:
    """`order` names the columns, since JSON does not keep their order."""
    chosen = {name: columns[name] for name in order.split()}
    return pd.DataFrame(chosen, index=columns["name"])
