"""Writes odes.json: solutions and their sensitivities, from SciPy's Radau method."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

Vector = NDArray[np.complex128]
Slope = Callable[[Vector, Vector], list[complex]]

# A complex step gives a derivative with no cancellation.
STEP = 1e-100


def advance(slope: Slope, p: Vector, y: Vector, start: float, end: float) -> Vector:
    """Takes `y` to `end`. The imaginary parts carry a derivative, times STEP."""

    def both(_: float, z: NDArray[np.float64]) -> NDArray[np.float64]:
        value = np.array(slope(z[: len(y)] + 1j * STEP * z[len(y) :], p))
        return np.concatenate([value.real, value.imag / STEP])

    z = np.concatenate([y.real, y.imag / STEP])
    z = solve_ivp(both, (start, end), z, "Radau", rtol=1e-13, atol=1e-18).y[:, -1]
    return z[: len(y)] + 1j * STEP * z[len(y) :]


def case(
    slope: Slope,
    p: list[float],
    start: Callable[[Vector], list[complex]],
    times: list[float],
    doses: list[float] | None = None,
) -> dict[str, object]:
    """`doses` are added to the first element as each interval begins."""
    runs = []
    for direction in np.diag(p):
        moved = np.array(p) + 1j * STEP * direction
        y, rows = np.array(start(moved), dtype=complex), []
        for row, (before, time) in enumerate(zip([0.0, *times], times, strict=False)):
            y = y + (doses[row] if doses else 0.0) * np.eye(len(y))[0]
            y = advance(slope, moved, y, before, time)
            rows.append(y)
        runs.append(np.array(rows))
    slopes = np.stack([run.imag / STEP for run in runs], axis=-1) / p
    return {"p": p, "times": times, "y": runs[0].real.tolist(), "dy": slopes.tolist()}


CASES = {
    "sir": case(
        lambda y, p: [-p[0] * y[0] * y[1], (p[0] * y[0] - p[1]) * y[1], p[1] * y[1]],
        [1.7, 0.45, 0.002],
        lambda p: [1 - p[2], p[2], 0],
        [1.0, 2.5, 4.0, 6.0, 9.0, 14.0, 30.0],
    ),
    "lotka_volterra": case(
        lambda y, p: [y[0] * (p[0] - p[1] * y[1]), y[1] * (p[3] * y[0] - p[2])],
        [0.55, 0.028, 0.8, 0.024, 34.0, 5.9],
        lambda p: [p[4], p[5]],
        [1.0, 4.0, 7.0, 11.0, 15.0, 20.0],
    ),
    "robertson": case(
        lambda y, p: [
            -p[0] * y[0] + p[2] * y[1] * y[2],
            p[0] * y[0] - p[2] * y[1] * y[2] - p[1] * y[1] ** 2,
            p[1] * y[1] ** 2,
        ],
        [0.04, 3e7, 1e4],
        lambda _: [1, 0, 0],
        [0.004, 0.4, 40.0, 4e3, 4e5, 4e7],
    ),
    "two_compartments": case(
        lambda y, p: [
            -p[0] * y[0],
            p[0] * y[0] - (p[1] + p[2]) / p[3] * y[1] + p[2] / p[4] * y[2],
            p[2] / p[3] * y[1] - p[2] / p[4] * y[2],
        ],
        [1.2, 7.0, 16.0, 35.0, 105.0],
        lambda _: [0, 0, 0],
        [0.5, 4.0, 12.0, 13.0, 24.0, 48.0],
        [100.0, 0.0, 0.0, 100.0, 0.0, 50.0],
    ),
}

if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(own)}" for name, own in CASES.items())
    Path(__file__).with_name("odes.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
