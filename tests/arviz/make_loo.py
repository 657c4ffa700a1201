"""Writes ArviZ's answers for the tests of leave-one-out comparison and sensitivity."""

import json
import math
from pathlib import Path

import arviz as az
import numpy as np
import xarray as xr
from scipy.stats import norm

FIXTURES = Path(__file__).parents[2] / "ppl-runtime" / "tests" / "fixtures"
Y = np.array([0.3, -1.2, 0.8, 1.9, -0.4, 0.1, -2.1, 0.6, 1.1, 4.5])
MODELS = {"narrow": (2000, 0.2, 0.8), "wide": (1000, 1.0, 2.5), "off": (120, -3.0, 1.5)}
MODULUS = 2_147_483_647


def fit(count: int, centre: float, sd: float) -> xr.DataTree:
    """The Rust test makes the same draws, so that they need not be stored."""
    state, value, draws = 1, 0.0, []
    for _ in range(count):
        state = state * 48271 % MODULUS
        value = 0.5 * value + 0.15 * math.log(state / (MODULUS - state))
        draws.append(centre + value)
    means = np.reshape(draws, (4, -1))
    pointwise = norm.logpdf(Y, means[..., None], sd)
    return az.from_dict(
        {
            "posterior": {"mean": means},
            "log_likelihood": {"y": pointwise},
            "log_prior": {"mean": norm.logpdf(means, 2.0, 0.7)},
        }
    )


def main() -> None:
    loos = {name: az.loo(fit(*model), pointwise=True) for name, model in MODELS.items()}
    table = az.compare(loos, round_to="none")
    lines = []
    for name, loo in loos.items():
        row = table.loc[name]
        case = {
            "pointwise": loo.elpd_i.values.tolist(),
            "pareto_k": loo.pareto_k.values.tolist(),
            "totals": [
                float(x) for x in (loo.elpd, loo.se, loo.p, row.elpd_diff, row.dse)
            ],
            "weight": [float(row.weight)],
            "sensitivity": [
                float(az.psense(fit(*MODELS[name]), group=group)["mean"])
                for group in ("prior", "likelihood")
            ],
        }
        lines.append(f"{json.dumps(name)}: {json.dumps(case)}")
    (FIXTURES / "loo.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
