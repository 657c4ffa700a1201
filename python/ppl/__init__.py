"""Bayesian models, compiled to fast static-shape code.

`compile` or `load` a model, `bind` it to data, and call the methods of `Model`.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from ._compiled import CompiledModel, compile, load
from ._data import Data
from ._errors import (
    CheckError,
    CompileError,
    DataError,
    Error,
    PplWarning,
    RequestError,
    RunError,
    StartError,
    StorageError,
    ToolchainError,
)
from ._fits import compare, load_trace, loo, merge, report, save_trace, summary, verdict
from ._model import Model
from ._options import Chees, Jitter, Nutpie, Nuts, Unconstrained
from ._results import Loo, Mode, Problem, Verdict

__all__ = [
    "CheckError",
    "Chees",
    "CompileError",
    "CompiledModel",
    "Data",
    "DataError",
    "Error",
    "Jitter",
    "Loo",
    "Mode",
    "Model",
    "Nutpie",
    "Nuts",
    "PplWarning",
    "Problem",
    "RequestError",
    "RunError",
    "StartError",
    "StorageError",
    "ToolchainError",
    "Unconstrained",
    "Verdict",
    "compare",
    "compile",
    "load",
    "load_trace",
    "loo",
    "merge",
    "report",
    "save_trace",
    "summary",
    "verdict",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        # Each of these imports a large package, which need not be installed.
        if name in ("jax", "nutpie", "pytensor", "torch"):
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
