"""All tests share one cache, and few models, since each takes seconds to compile."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ppl

ROOT = Path(__file__).parents[2]
os.environ.setdefault("PPL_CACHE", str(ROOT / "target" / "python-cache"))

MODELS = Path(__file__).with_name("models.ppl")


@pytest.fixture(scope="session")
def Schools():
    return ppl.load(MODELS, name="Schools")


@pytest.fixture(scope="session")
def schools(Schools):
    sigma = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0]
    return Schools.bind(sigma=sigma, y=[28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0])


@pytest.fixture(scope="session")
def Radon():
    return ppl.load(MODELS, name="Radon")


@pytest.fixture(scope="session")
def homes():
    random = np.random.default_rng(1)
    county, floor = np.arange(60) % 3, random.integers(0, 2, 60).astype(float)
    log_radon = (
        np.array([2.0, 0.0, 1.0])[county] - 0.7 * floor + random.normal(0, 0.5, 60)
    )
    names = np.array(["Cook", "Aitkin", "Blue Earth"])[county]
    return pd.DataFrame({"county": names, "floor": floor, "log_radon": log_radon})


@pytest.fixture(scope="session")
def radon(Radon, homes):
    return Radon.bind(homes)


@pytest.fixture(scope="session")
def fit(radon):
    return radon.sample(seed=1, log_likelihood=True)
