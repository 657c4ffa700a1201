"""What is done with a trace, and needs no model."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import xarray as xr

from . import _trees
from ._errors import RequestError, StorageError, warn
from ._labels import Kinds
from ._options import Names, listed
from ._program import any_library
from ._results import Loo, Problem, Verdict, to_frame, to_loo
from ._wording import in_python

# A store's path is read piece by piece, so it may be larger than memory.
Fit: TypeAlias = xr.DataTree | str | os.PathLike[str]


def to_request(fit: Fit, is_wanted: Callable[[str], bool] = lambda _: True) -> Any:
    if isinstance(fit, str | os.PathLike):
        if not Path(fit).is_file():
            return os.fspath(fit)
        try:
            fit = xr.load_datatree(fit)
        except (OSError, ValueError, ImportError) as error:
            raise StorageError(f"cannot read {fit} as netCDF: {error}") from error
    if not isinstance(fit, xr.DataTree) or not fit.children:
        given = "one group" if isinstance(fit, xr.DataTree) else f"a {type(fit).__name__}"
        raise RequestError(
            "a fit is a whole DataTree, with groups like `posterior`, or the path of a "
            f"store, but this is {given}"
        )
    return _trees.from_tree(fit, is_wanted)


def _kinds_in(fit: Fit) -> Kinds:
    return _trees.kinds_in(fit) if isinstance(fit, xr.DataTree) else {}


def _run(request: str, **fields: Any) -> Any:
    return any_library().run({"request": request, **fields})


def summary(fit: Fit, *, variables: Names | None = None) -> pd.DataFrame:
    """A row for each element of the posterior, with ArviZ's columns."""
    columns = _run("summary", fit=to_request(fit), variables=listed(variables))
    order = "mean sd eti89_lb eti89_ub ess_bulk ess_tail r_hat mcse_mean mcse_sd"
    return to_frame(columns, f"{order} stuck circular")


def verdict(fit: Fit) -> Verdict:
    """Checks the chains, the posterior and the sampler's statistics."""
    reply = _run("verdict", fit=to_request(fit))
    problems = [
        Problem(**own | {part: in_python(own[part]) for part in ("finding", "advice")})
        for own in reply["problems"]
    ]
    return Verdict(problems=problems, _text=in_python(reply["text"]))


def report(fit: Fit, path: str | os.PathLike[str]) -> None:
    """Writes one self-contained HTML page."""
    _run("report", fit=to_request(fit), path=path)


def save_trace(fit: Fit, path: str | os.PathLike[str]) -> None:
    """Writes a Zarr store, whole or not at all, which ArviZ and ppl for Rust open."""
    if Path(path).suffix == ".nc":
        raise RequestError("a store is a Zarr folder: for netCDF, use `fit.to_netcdf`")
    _run("save", fit=to_request(fit), path=path)


def load_trace(path: str | os.PathLike[str]) -> xr.DataTree:
    """Reads and verifies a store. Of an unfinished run it gives the committed draws."""
    return _trees.to_tree(_run("load", path=path))


def merge(fits: Iterable[Fit]) -> xr.DataTree:
    """Joins runs of different `chain_numbers` into the trace of one run."""
    fits = list(fits)
    merged = _trees.to_tree(_run("merge", fits=[to_request(fit) for fit in fits]))
    return _trees.typed_tree(merged, _kinds_in(fits[0]))


def loo(fit: Fit, *, of: str | None = None) -> Loo:
    """Cross-validation from a trace's `log_likelihood`. `Model.loo` needs none."""
    return to_loo(_run("stored_loo", fit=to_request(fit), of=of), _kinds_in(fit))


def compare(fits: Mapping[str, Loo]) -> pd.DataFrame:
    """Ranks fits of the same observations, the best first, with stacking weights."""
    for name, own in fits.items():
        if not isinstance(own, Loo):
            raise RequestError(
                f"`compare` takes what `loo` returns, but `{name}` is not that"
            )
        for warning in own.warnings:
            warn(f"`{name}`: {warning}")
    columns = _run("compare", fits={name: own._reply for name, own in fits.items()})
    return to_frame(columns, "elpd se p_loo difference difference_se weight")
