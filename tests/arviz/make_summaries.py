"""Records ArviZ's summary of fixed draws, which the unit tests hold ours to."""

import json
import math
from pathlib import Path

import arviz as az
import numpy as np
from numpy.typing import NDArray

OUTPUT = Path(__file__).parents[2] / "ppl-runtime/tests/fixtures/arviz_summaries.json"

Draws = NDArray[np.float64]


def make_cases() -> dict[str, Draws]:
    """Each case's draws over chain and draw."""
    rng = np.random.default_rng(1)

    def series(chains: int, draws: int, correlation: float) -> Draws:
        values = rng.normal(size=(chains, draws))
        for draw in range(1, draws):
            values[:, draw] += correlation * values[:, draw - 1]
        return values

    one_stuck = series(3, 40, 0.0)
    one_stuck[1] = 0.25
    return {
        "independent": series(4, 100, 0.0),
        "odd length": series(3, 101, 0.5),
        "one chain": series(1, 150, 0.6),
        "one odd chain, quantiles on draws": series(1, 101, 0.3),
        "antithetic": series(2, 120, -0.7),
        "ties": np.round(series(4, 75, 0.4)),
        "rare flag": (series(2, 90, 0.2) > 1.5).astype(np.float64),
        "heavy tails": rng.standard_cauchy(size=(2, 140)) ** 3,
        "shifted chain": series(2, 60, 0.2) + np.array([[0.0], [1.5]]),
        "wider chain": series(2, 80, 0.0) * np.array([[1.0], [4.0]]),
        "slow, to the last lag": series(2, 601, 0.98) + np.array([[0.0], [20.0]]),
        "offset": series(2, 50, 0.3) + 1e4,
        "one stuck chain": one_stuck,
        "four draws": series(2, 4, 0.0),
        "eleven draws": series(2, 11, 0.8),
        "three draws": series(2, 3, 0.0),
    }


def main() -> None:
    lines = []
    for name, draws in make_cases().items():
        values = np.round(draws, 3)
        tree = az.from_dict({"posterior": {"x": values}})
        row = az.summary(tree, round_to="none").loc["x"]
        case = {
            "name": name,
            "chains": values.shape[0],
            "draws": values.shape[1],
            "summary": {key: None if math.isnan(x) else x for key, x in row.items()},
            "values": values.ravel().tolist(),
        }
        lines.append(json.dumps(case, separators=(",", ":")))
    OUTPUT.write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
