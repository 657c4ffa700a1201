"""From a model's text to something that data can be bound to."""

import os
from pathlib import Path
from typing import Any

from ._binding import to_steps
from ._data import Data
from ._errors import StorageError
from ._model import Model
from ._program import Program
from ._source import Source


class CompiledModel:
    """A model without data. `compile` and `load` make one."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._header = program.library("fitting").ask({"request": "header"})

    @property
    def name(self) -> str:
        return self._program.name

    def bind(self, data: Any = None, /, **arrays: Any) -> Model:
        """Checks data against the model, and keeps a copy of what it uses.

        `data` is a pandas or Polars frame, an xarray Dataset, a dict, a file's path or a
        `Data`. Keywords add to it. One that names a dimension gives its extent or its
        labels. Observed data may be left out, for prior checks and predictions.
        """
        known = [*(own["name"] for own in self._header["data"]), *self._header["dims"]]
        for name in arrays:
            if name not in known:
                # Otherwise a misspelt observation would pass for one that is left out.
                raise TypeError(f"{self.name} has no `{name}`; it has {', '.join(known)}")
        whole = Data(data, **arrays)
        steps, kinds = to_steps(whole, self._header)
        return Model(self._program, self._header, {"data": steps}, whole._features, kinds)

    def __repr__(self) -> str:
        names = ", ".join(own["name"] for own in self._header["data"])
        return f"<ppl.CompiledModel {self.name}({names})>"


def compile(source: str, *, name: str | None = None) -> CompiledModel:
    """Compiles the text of a `model!` block, or takes it from the cache.

    The text may also be Rust that has such a block. `name` picks among several models.
    """
    return _compile(Source.of_caller(source), name)


def load(path: str | os.PathLike[str], *, name: str | None = None) -> CompiledModel:
    """Like `compile`, for the text in a file."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise StorageError(f"cannot read {os.fspath(path)}: {error}") from error
    return _compile(Source(text, os.fspath(path)), name)


def _compile(source: Source, name: str | None) -> CompiledModel:
    return CompiledModel(Program(source, source.choose_model(name)))
