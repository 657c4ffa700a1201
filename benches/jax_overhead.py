"""What a gradient costs inside `jax.jit`, beyond the model's own work.

The model's own time is that of a compiled loop over the same library's function.
Run it with `ppl`, JAX and Numba installed.
"""

import timeit
from collections.abc import Callable

import jax
import numba
import numpy as np
import ppl
import ppl.jax
from ppl._driver import driver_of

STEPS = 20_000
SOURCE = """
model Schools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
    mu ~ Normal(0.0, 5.0);
    tau ~ HalfCauchy(5.0);
    z: [f64; J] ~ Normal(0.0, 1.0);
    y ~ Normal(mu + tau * z, sigma);
}
"""


def microseconds(loop: Callable[[], object]) -> float:
    return min(timeit.repeat(loop, number=1, repeat=50)) / STEPS * 1e6


def climb_in_jax(model: ppl.Model) -> Callable[[], np.ndarray]:
    gradient = jax.grad(ppl.jax.logdensity(model))

    @jax.jit
    def climb(start: jax.Array) -> jax.Array:
        return jax.lax.fori_loop(0, STEPS, lambda _, q: q + 1e-4 * gradient(q), start)

    return lambda: np.asarray(climb(np.zeros(model.dim)))


def climb_directly(model: ppl.Model) -> Callable[[], np.ndarray]:
    driver = driver_of(model)
    function, address, dim = driver.logp_function, driver.address, driver.dim

    @numba.njit
    def climb() -> np.ndarray:
        position, gradient, logp = np.zeros(dim), np.empty(dim), np.empty(1)
        for _ in range(STEPS):
            function(dim, position.ctypes, gradient.ctypes, logp.ctypes, address)
            for at in range(dim):
                position[at] += 1e-4 * gradient[at]
        return position

    return climb


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    sigma, y = [15, 10, 16, 11, 9, 11, 10, 18], [28, 8, -3, 7, -1, 1, 18, 12]
    model = ppl.compile(SOURCE).bind(sigma=sigma, y=y)
    in_jax, directly = climb_in_jax(model), climb_directly(model)
    np.testing.assert_allclose(in_jax(), directly())
    whole, own = microseconds(in_jax), microseconds(directly)
    print(f"in jit {whole:.2f} µs, directly {own:.2f} µs")
    print(f"overhead {whole - own:.2f} µs a gradient")


if __name__ == "__main__":
    main()
