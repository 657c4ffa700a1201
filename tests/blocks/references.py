"""Prints references.json: what scikit-learn, SciPy and statsmodels give for the tests' inputs."""

import json

import numpy as np
from scipy.interpolate import BSpline
from sklearn.gaussian_process import kernels
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.deterministic import Fourier
from statsmodels.tsa.statespace.structural import UnobservedComponents
from statsmodels.tsa.statespace.tools import constrain_stationary_univariate


def covariances() -> dict[str, object]:
    """Kernels on points in the plane, and on their first coordinates."""
    x = np.array([[0.0, 0.3], [0.7, -1.0], [0.7, -1.0], [2.5, 0.4]])
    scales = [0.8, 1.7]
    return {
        "x": x,
        "exp_quad": 1.5**2 * kernels.RBF(scales)(x),
        **{f"matern{n}2": 1.5**2 * kernels.Matern(scales, nu=n / 2)(x) for n in (1, 3, 5)},
        "rational_quadratic": 1.5**2 * kernels.RationalQuadratic(0.8, 2.5)(x),
        "periodic": 1.5**2 * kernels.ExpSineSquared(0.8, 1.9)(x[:, :1]),
    }


def bases() -> dict[str, object]:
    """B-splines with knots at quantiles of `x`, at `x` and at other inputs."""
    x, new = np.array([0.0, 4.0, 0.3, 1.0, 1.1, 2.9, 0.6, 3.5]), np.array([0.1, 2.0, 3.9])
    knots = np.quantile(x, np.linspace(0, 1, 4))
    cubic, linear = np.pad(knots, 3, mode="edge"), np.pad(np.linspace(0, 4, 3), 1, mode="edge")
    return {
        "x": x,
        "new": new,
        "cubic": BSpline.design_matrix(x, cubic, 3).toarray(),
        "cubic_new": BSpline.design_matrix(new, cubic, 3).toarray(),
        "linear_new": BSpline.design_matrix(new, linear, 1).toarray(),
        "fourier": Fourier(6.5, 2).in_sample(np.arange(8)).to_numpy(),
    }


def series() -> dict[str, object]:
    """Log likelihoods of a local linear trend and of an AR(3), with and without gaps."""
    y = np.array([0.4, 1.1, 0.9, 2.2, 2.0, 3.1, 4.4, 4.1])
    gappy = np.where(np.isin(np.arange(8), [0, 3, 4]), np.nan, y)
    partial = np.array([0.7, -0.4, 0.3])
    # The function takes -r / sqrt(1 - r^2) for each partial autocorrelation r.
    phi = constrain_stationary_univariate(-partial / np.sqrt(1 - partial**2))

    def trend(values: np.ndarray) -> float:
        model = UnobservedComponents(values, "local linear trend", loglikelihood_burn=0)
        model.ssm.initialize_known(np.array([0.5, 0.2]), np.diag([4.0, 1.0]))
        return float(model.loglike([0.5**2, 0.3**2, 0.1**2]))

    def autoregression(values: np.ndarray) -> float:
        return float(
            ARIMA(values, order=(3, 0, 0), trend="c").loglike(np.array([2.0, *phi, 0.8**2]))
        )

    return {
        "y": y,
        "phi": phi,
        "trend": [trend(y), trend(gappy)],
        "ar": [autoregression(y), autoregression(gappy)],
    }


if __name__ == "__main__":
    tables = {"gp": covariances(), "basis": bases(), "series": series()}
    flat = {
        f"{part}.{name}": np.ravel(v).tolist()
        for part, table in tables.items()
        for name, v in table.items()
    }
    print(
        "{\n"
        + ",\n".join(f"{json.dumps(name)}: {json.dumps(values)}" for name, values in flat.items())
        + "\n}"
    )
