"""A model's log density as a PyTensor Op, for `pm.Potential`."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op, Variable
from pytensor.link.numba.dispatch import numba_funcify

from ._driver import NO_SECOND_DERIVATIVES, Doubles, driver_of
from ._model import Model

__all__ = ["logdensity"]


def logdensity(model: Model) -> Op:
    """An Op from a float64 vector of `model.dim` coordinates to the log density.

    The density has the model's priors and log Jacobians, so give the vector a `pm.Flat`
    prior. It has a gradient, and no second derivatives.
    """
    driver_of(model)
    return _LogDensity(model)


class _LogDensity(Op):
    """Its second output is the gradient. It holds no address, so it can be pickled."""

    __props__ = ("model",)
    default_output = 0
    gufunc_signature = "(n)->(),(n)"

    def __init__(self, model: Model) -> None:
        self.model = model

    def make_node(self, *inputs: Any) -> Apply:
        (position,) = map(pt.as_tensor_variable, inputs)
        if position.ndim != 1:
            raise ValueError(
                f"the position must be a vector, but has {position.ndim} axes"
            )
        dim, (length,) = self.model.dim, position.type.shape
        driver_of(self.model).check([dim if length is None else length], position.dtype)
        return Apply(
            self, [position], [pt.dscalar(), pt.tensor(dtype="float64", shape=(dim,))]
        )

    def perform(
        self, node: Apply, inputs: Sequence[Any], output_storage: list[list[Any]]
    ) -> None:
        output_storage[0][0], output_storage[1][0] = driver_of(self.model).logp_grad(
            inputs[0]
        )

    def pullback(
        self,
        inputs: Sequence[Variable],
        outputs: Sequence[Variable],
        cotangents: Sequence[Variable],
    ) -> list[Variable]:
        if not isinstance(cotangents[1].type, DisconnectedType):
            raise NotImplementedError(NO_SECOND_DERIVATIVES)
        return [pt.mul(cotangents[0], outputs[1])]


# Unlike PyTensor's other ways to register, this one keeps the code out of its cache, as
# the addresses in it require.
@numba_funcify.register(_LogDensity)
def _(
    op: _LogDensity, node: Apply | None = None, **_: object
) -> Callable[[Doubles], tuple[Doubles, Doubles]]:
    driver = driver_of(op.model)
    function, address, dim = driver.logp_function, driver.address, driver.dim
    wrong_length = f"the position must have {dim} coordinates"

    def logp_grad(position: Doubles) -> tuple[Doubles, Doubles]:
        if len(position) != dim:
            raise ValueError(wrong_length)
        value, gradient = np.empty(()), np.empty(dim)
        if (
            function(dim, position.copy().ctypes, gradient.ctypes, value.ctypes, address)
            < 0
        ):
            raise RuntimeError("the ppl model failed: its message is on standard error")
        return value, gradient

    compiled: Callable[[Doubles], tuple[Doubles, Doubles]] = numba.njit(logp_grad)
    return compiled
