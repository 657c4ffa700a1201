"""Exceptions and warnings."""

import inspect
import warnings
from pathlib import Path
from types import FrameType

import xarray as xr

from ._wording import in_python


class Error(Exception):
    """The base of ppl's exceptions."""


class CompileError(Error):
    """A mistake in a model. `filename` and `lineno` are those of the first."""

    def __init__(
        self, message: str, filename: str | None = None, lineno: int | None = None
    ) -> None:
        super().__init__(message)
        self.filename, self.lineno = filename, lineno

    def _render_traceback_(self) -> list[str]:
        """What IPython shows. The frames of this package would only hide the mistake."""
        return f"CompileError: {self}".splitlines()


class ToolchainError(Error):
    """Rust is not installed, or could not build a library."""


class DataError(Error, ValueError):
    """Data that cannot be read, or that does not fit the model."""


class StartError(Error, ValueError):
    """A start value that is invalid, or at which sampling cannot begin."""


class RequestError(Error, ValueError):
    """An unknown name, or options that cannot be honoured."""


class RunError(Error):
    """A run that did not finish. `trace` has the draws that were made, if any were."""

    def __init__(self, message: str, trace: xr.DataTree | None = None) -> None:
        super().__init__(message.replace("`trace()`", "`trace`"))
        self.trace = trace


class CheckError(Error):
    """A model check that failed."""


class StorageError(Error):
    """A file or store that cannot be read or written."""


class PplWarning(UserWarning):
    """Doubtful data, or a result that may not be trustworthy."""


BY_KIND: dict[str, type[Error]] = {
    "data": DataError,
    "start": StartError,
    "request": RequestError,
    "run": RunError,
    "check": CheckError,
    "storage": StorageError,
}


def user_frame() -> tuple[FrameType | None, int]:
    """The nearest caller outside this package, and how many frames up it is."""
    frame, depth = inspect.currentframe(), 0
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def warn(message: str) -> None:
    text = in_python(message.removeprefix("warning: "))
    warnings.warn(text, PplWarning, stacklevel=user_frame()[1])
