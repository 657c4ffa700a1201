"""What the modules for other tools share: a model's density as C has it."""

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import POINTER, c_double, c_int64, c_size_t, c_uint64, c_void_p
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import RequestError
from ._library import Handle
from ._model import Model

Doubles: TypeAlias = NDArray[np.float64]

NO_SECOND_DERIVATIVES = "a ppl log density has a gradient, but no second derivatives"

_ARRAY = POINTER(c_double)
# The handle is declared as an integer, which is how Numba can pass it.
_LOGP = ctypes.CFUNCTYPE(c_int64, c_size_t, _ARRAY, _ARRAY, _ARRAY, c_size_t)
_OFFER = ctypes.CFUNCTYPE(c_uint64, c_void_p)
_WITHDRAW = ctypes.CFUNCTYPE(None, c_uint64)


class Driver:
    """`address` and `xla_key` are good for as long as this object is kept."""

    def __init__(self, handle: Handle) -> None:
        self._handle, self.address = handle, handle.pointer
        self.dim: int = handle.description["dim"]
        self.logp_function = _LOGP(self.symbol("ppl_nutpie_logp"))

    def symbol(self, name: str) -> int:
        """The address of one of the functions of `ppl.h`."""
        return ctypes.cast(self._handle.library.c[name], c_void_p).value or 0

    @cached_property
    def xla_key(self) -> int:
        key: int = _OFFER(self.symbol("ppl_xla_offer"))(self.address)
        weakref.finalize(self, _WITHDRAW(self.symbol("ppl_xla_withdraw")), key)
        return key

    def check(self, shape: Sequence[int], dtype: str) -> None:
        if dtype != "float64":
            raise TypeError(f"the position must be float64, not {dtype}")
        if len(shape) == 0 or shape[-1] != self.dim:
            raise RequestError(
                f"the position has the shape {tuple(shape)}, but must have "
                f"{self.dim} coordinates along its last axis"
            )

    def logp_grad(self, positions: Doubles) -> tuple[Doubles, Doubles]:
        """Keeps the axes before the last. With no density, a gradient is NaN."""
        self.check(positions.shape, str(positions.dtype))
        positions = np.require(positions, requirements=["C", "ALIGNED"])
        logps, gradients = np.empty(positions.shape[:-1]), np.empty(positions.shape)
        for at in np.ndindex(logps.shape):
            logps[at], gradients[at] = self._handle.logp_grad(positions[at])
        gradients[~np.isfinite(logps)] = np.nan
        return logps, gradients


_drivers: weakref.WeakKeyDictionary[Model, Driver] = weakref.WeakKeyDictionary()


def driver_of(model: Model) -> Driver:
    """The model keeps it alive. A model with no density fails here, not in a sampler."""
    if not isinstance(model, Model):
        raise TypeError(
            f"expected a model with its data, from `bind`, not a {type(model).__name__}"
        )
    if model not in _drivers:
        model.logp_grad(np.zeros(model.dim))
        _drivers.setdefault(model, Driver(model._fitting))
    return _drivers[model]
