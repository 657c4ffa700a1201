"""A model's log density as a PyTorch function."""

from collections.abc import Callable
from typing import Any

import torch

from ._driver import NO_SECOND_DERIVATIVES, Driver, driver_of
from ._model import Model

__all__ = ["logdensity"]


def logdensity(model: Model) -> Callable[[torch.Tensor], torch.Tensor]:
    """The log density of float64 coordinates of shape `(.., model.dim)`, on the CPU.

    Autograd, `torch.func.grad` and `torch.func.vmap` work on it. It has no second
    derivatives.
    """
    driver = driver_of(model)

    def logdensity(position: torch.Tensor) -> torch.Tensor:
        if not isinstance(position, torch.Tensor):
            raise TypeError(
                f"the position must be a torch.Tensor, not {type(position).__name__}"
            )
        if position.device.type != "cpu":
            raise ValueError(
                f"the position must be on the CPU, but is on {position.device}"
            )
        driver.check(position.shape, str(position.dtype).removeprefix("torch."))
        value: torch.Tensor = _ValueAndGradient.apply(position, driver)[0]
        return value

    return logdensity


class _ValueAndGradient(torch.autograd.Function):
    """The gradient is an output so that differentiating it comes back here. As a
    constant, it would give zeros.
    """

    @staticmethod
    def forward(
        position: torch.Tensor, driver: Driver
    ) -> tuple[torch.Tensor, torch.Tensor]:
        value, gradient = driver.logp_grad(position.numpy(force=True))
        return torch.from_numpy(value), torch.from_numpy(gradient)

    @staticmethod
    def setup_context(
        ctx: Any, inputs: object, output: tuple[torch.Tensor, torch.Tensor]
    ) -> None:
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(output[1])

    @staticmethod
    def backward(
        ctx: Any, *weights: torch.Tensor | None
    ) -> tuple[torch.Tensor | None, None]:
        of_value, of_gradient = weights
        if of_gradient is not None:
            raise NotImplementedError(NO_SECOND_DERIVATIVES)
        return None if of_value is None else of_value.unsqueeze(-1) * ctx.saved_tensors[
            0
        ], None

    @staticmethod
    def vmap(
        info: object, in_dims: tuple[int, None], *args: Any
    ) -> tuple[object, tuple[int, int]]:
        positions, driver = args
        return _ValueAndGradient.apply(positions.movedim(in_dims[0], 0), driver), (0, 0)
