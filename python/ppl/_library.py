"""Calls into a model's shared library. ctypes releases the GIL for each."""

import ctypes
import json
import os
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from ctypes import POINTER, byref, c_char_p, c_double, c_size_t, c_uint32, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _trees
from ._errors import BY_KIND, Error, RequestError, RunError, ToolchainError, warn
from ._progress import REFRESH_SECONDS, Progress
from ._wording import in_python

_INTERFACE_VERSION = 1
_BUFFER = "$buffer"


class _Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("bytes", c_size_t))


_REQUEST = (c_char_p, POINTER(_Buffer), c_size_t)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "ppl_interface_version": (c_uint32,),
    "ppl_bind": (c_void_p, *_REQUEST, POINTER(c_void_p)),
    "ppl_logp_grad": (c_void_p, c_void_p, c_void_p, c_size_t, c_void_p, c_void_p),
    "ppl_run": (c_void_p, c_void_p, *_REQUEST, c_void_p),
    "ppl_reply_json": (c_char_p, c_void_p),
    "ppl_reply_buffer": (_Buffer, c_void_p, c_size_t),
    "ppl_monitor_new": (c_void_p,),
    "ppl_monitor_cancel": (None, c_void_p),
    "ppl_monitor_progress": (c_void_p, c_void_p),
    "ppl_model_free": (None, c_void_p),
    "ppl_reply_free": (None, c_void_p),
    "ppl_monitor_free": (None, c_void_p),
}


class _Owned:
    """A pointer that is freed with this object."""

    def __init__(self, pointer: int, free: Callable[[int], None]) -> None:
        self.pointer = pointer
        # At exit another thread may still be using it.
        weakref.finalize(self, free, pointer).atexit = False


class _Encoded:
    """A request as C takes it. It keeps the arrays alive."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._arrays: list[NDArray[Any]] = []
        fields = ",".join(self._field(name, value) for name, value in request.items())
        text = f"{{{fields}}}"
        buffers = [_Buffer(array.ctypes.data, array.nbytes) for array in self._arrays]
        count = len(buffers)
        self.arguments = (text.encode(), (_Buffer * count)(*buffers), count)

    def _field(self, name: str, value: object) -> str:
        try:
            text = json.dumps(value, default=self._stand_in, allow_nan=False)
        except TypeError as error:
            raise RequestError(f"`{name}` cannot be used: {error}") from error
        except ValueError as error:
            raise RequestError(f"`{name}` must be finite") from error
        return f"{json.dumps(name)}:{text}"

    def _stand_in(self, value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, bytes):
            self._arrays.append(np.frombuffer(value, np.uint8))
            return len(self._arrays) - 1
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
            raise TypeError(f"it is a {type(value).__name__}")
        kind = {"b": "bool", "i": "int64"}.get(value.dtype.kind, "float64")
        self._arrays.append(np.ascontiguousarray(value, dtype=kind))
        return {_BUFFER: len(self._arrays) - 1, "shape": value.shape, "type": kind}


class Library:
    """A loaded library. `c` has the functions of `ppl.h`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.c = ctypes.CDLL(str(path))
        except OSError as error:
            raise ToolchainError(f"cannot load a model's library: {error}") from error
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(self.c, name)
            function.restype, function.argtypes = result, arguments
        if self.c.ppl_interface_version() != _INTERFACE_VERSION:
            raise ToolchainError(f"{path} was built by another release of ppl")

    def read(self, pointer: int, *, warns: bool = True) -> Any:
        """Takes over a reply, and gives its result or raises its error."""
        reply = _Owned(pointer, self.c.ppl_reply_free)

        def decode(entry: dict[str, Any]) -> Any:
            if _BUFFER not in entry:
                return entry
            buffer = self.c.ppl_reply_buffer(pointer, entry[_BUFFER])
            if buffer.bytes == 0:
                return np.empty(entry["shape"], entry["type"])
            # Draws can fill memory, so they stay where they are, and keep the reply.
            memory: Any = (ctypes.c_char * buffer.bytes).from_address(buffer.data)
            memory.owner = reply
            return np.frombuffer(memory, entry["type"]).reshape(entry["shape"])

        answer = json.loads(self.c.ppl_reply_json(pointer), object_hook=decode)
        for message in answer["messages"] if warns else []:
            warn(message)
        if error := answer.get("error"):
            message = in_python(error["message"])
            if "trace" in error:
                raise RunError(message, _trees.to_tree(error["trace"]))
            raise BY_KIND.get(error["kind"], Error)(message)
        return answer["result"]

    def ask(self, request: dict[str, Any], model: "Handle | None" = None) -> Any:
        """Carries out a brief request on this thread."""
        encoded, pointer = _Encoded(request), model.pointer if model else None
        return self.read(self.c.ppl_run(pointer, *encoded.arguments, None))

    def run(self, request: dict[str, Any], model: "Handle | None" = None) -> Any:
        """Carries out a request on another thread, so that this one hears Ctrl-C.

        `sample` then returns what it has. Any other request ends soon, unwatched.
        """
        encoded, reply = _Encoded(request), Future[int]()
        monitor = _Owned(self.c.ppl_monitor_new(), self.c.ppl_monitor_free)

        def work() -> None:
            pointer = model.pointer if model else None
            reply.set_result(self.c.ppl_run(pointer, *encoded.arguments, monitor.pointer))

        thread = threading.Thread(target=work, name="ppl", daemon=True)
        try:
            thread.start()
            self._follow(reply, monitor)
        except BaseException as interruption:
            self.c.ppl_monitor_cancel(monitor.pointer)
            is_ctrl_c = isinstance(interruption, KeyboardInterrupt)
            if not (is_ctrl_c and request["request"] == "sample" and thread.ident):
                reply.add_done_callback(lambda own: self.c.ppl_reply_free(own.result()))
                raise
        pointer = reply.result()
        thread.join()
        return self.read(pointer)

    def _follow(self, reply: Future[int], monitor: _Owned) -> None:
        with Progress("sampling", "draws", total=0) as progress:
            while not wait([reply], REFRESH_SECONDS).done:
                if chains := self.read(self.c.ppl_monitor_progress(monitor.pointer)):
                    done, total, divergences = (
                        sum(chain[name] for chain in chains)
                        for name in ("done", "total", "divergences")
                    )
                    is_warming = all(chain["done"] <= chain["tune"] for chain in chains)
                    note = "warming up" if is_warming else f"{divergences} divergent"
                    progress.show(done, total, note)


@cache
def open_library(path: Path) -> Library:
    return Library(path)


class Handle:
    """A `ppl_model` of one library: the model with its data."""

    def __init__(self, library: Library, request: dict[str, Any], *, warns: bool) -> None:
        encoded, made = _Encoded(request), c_void_p()
        reply = library.c.ppl_bind(*encoded.arguments, byref(made))
        self._owned = _Owned(made.value or 0, library.c.ppl_model_free)
        self.library, self.pointer = library, self._owned.pointer
        self.description: dict[str, Any] = library.read(reply, warns=warns)

    def logp_grad(
        self, position: NDArray[np.float64]
    ) -> tuple[float, NDArray[np.float64]]:
        """`position` is a contiguous vector."""
        logp, gradient = c_double(), np.empty(position.size)
        failure = self.library.c.ppl_logp_grad(
            self.pointer,
            position.ctypes.data,
            position.size,
            byref(logp),
            gradient.ctypes.data,
        )
        if failure:
            self.library.read(failure)
        return logp.value, gradient
