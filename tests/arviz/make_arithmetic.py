"""Writes xarray's and ArviZ's answers for the tests of arithmetic on draws."""

import json
from pathlib import Path

import arviz as az
import numpy as np
import xarray as xr

FIXTURES = Path(__file__).parents[2] / "ppl-runtime" / "tests" / "fixtures"
DRAWS = ("chain", "draw")


def main() -> None:
    rng = np.random.default_rng(1)
    a = xr.DataArray(
        rng.normal(size=(2, 9, 3)), dims=(*DRAWS, "J"), coords={"J": ["x", "y", "z"]}
    )
    b = xr.DataArray(
        rng.gamma(2.0, size=(2, 9, 2, 3)),
        dims=(*DRAWS, "K", "J"),
        coords={"J": ["z", "x", "y"]},
    )
    w = xr.DataArray(rng.uniform(size=(4, 2)), dims=("N", "K"))
    hdi = az.hdi(b, prob=0.6, dim=list(DRAWS))
    results = {
        "a": a,
        "b": b,
        "w": w,
        "a - b": a - b,
        "b / a": b / a,
        "w * b": (w * b).transpose(*DRAWS, ...),
        "centred": a - a.mean(DRAWS),
        "contrast": np.exp(b.sel(J="x") - 2 * b.isel(K=1, J=0)),
        "mean_over": b.mean("K"),
        "sum_over": b.sum("J"),
        "min_over": b.min("draw"),
        "max_over": b.max("chain"),
        "sd": b.std(DRAWS, ddof=1),
        "median": b.median(DRAWS),
        "quantile": b.quantile(0.9, DRAWS),
        "probability": (b > 2).mean(DRAWS),
        "hdi_low": hdi.isel(ci_bound=0),
        "hdi_high": hdi.isel(ci_bound=1),
    }
    lines = [
        json.dumps(name)
        + ": "
        + json.dumps(
            {
                "dims": x.dims,
                "shape": x.shape,
                "labels": x["J"].values.tolist() if "J" in x.dims else None,
                "values": x.values.ravel().tolist(),
            }
        )
        for name, x in results.items()
    ]
    (FIXTURES / "xarray.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
