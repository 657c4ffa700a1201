"""A model's log density as a JAX function, for BlackJAX, NumPyro and the like."""

import ctypes
import functools
from collections.abc import Callable
from typing import NoReturn

import jax
import jax.numpy as jnp
import numpy as np

from ._driver import NO_SECOND_DERIVATIVES, driver_of
from ._model import Model

__all__ = ["logdensity"]


def logdensity(model: Model) -> Callable[[jax.typing.ArrayLike], jax.Array]:
    """The log density of float64 coordinates of shape `(.., model.dim)`, on the CPU.

    It works under `jit`, `grad`, `jvp`, `vmap` and `scan`. It has no second derivatives.
    """
    driver = driver_of(model)
    target = _register(driver.symbol("ppl_xla_handler"))

    @jax.custom_jvp
    def value_and_gradient(position: jax.Array) -> tuple[jax.Array, jax.Array]:
        results = [
            jax.ShapeDtypeStruct(shape, jnp.float64)
            for shape in (position.shape[:-1], position.shape)
        ]
        call = jax.ffi.ffi_call(target, results, vmap_method="expand_dims")
        value, gradient = call(position, key=np.uint64(driver.xla_key))
        return value, gradient

    @value_and_gradient.defjvp
    def _(*_: object) -> NoReturn:
        raise NotImplementedError(NO_SECOND_DERIVATIVES)

    @jax.custom_jvp
    def value(position: jax.Array) -> jax.Array:
        return value_and_gradient(position)[0]

    @value.defjvp
    def _(
        positions: tuple[jax.Array], tangents: tuple[jax.Array]
    ) -> tuple[jax.Array, jax.Array]:
        value, gradient = value_and_gradient(positions[0])
        return value, jnp.sum(gradient * tangents[0], axis=-1)

    def logdensity(position: jax.typing.ArrayLike) -> jax.Array:
        if jax.dtypes.canonicalize_dtype(np.float64) != np.float64:
            raise TypeError(
                "ppl computes in float64, which JAX has switched off: "
                'call jax.config.update("jax_enable_x64", True) before making any array'
            )
        array = jnp.asarray(position)
        driver.check(array.shape, str(array.dtype))
        return value(array)

    return logdensity


@functools.cache
def _register(handler: int) -> str:
    # The name is all that XLA's error says on another device.
    target = f"ppl_logdensity_which_runs_on_cpu_only_{handler:x}"
    capsule = jax.ffi.pycapsule(ctypes.c_void_p(handler))
    jax.ffi.register_ffi_target(
        target, {"instantiate": capsule, "execute": capsule}, platform="cpu"
    )
    return target
