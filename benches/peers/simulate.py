"""Write the data of the textbook models, each simulated from its own model."""

import json

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from common import Data
from posteriors import SIMULATED


def cafes(random: Generator) -> Data:
    count, visits = 40, 10
    cafe, afternoon = np.divmod(np.arange(count * visits), visits)
    afternoon %= 2
    effect = random.multivariate_normal([3.5, -1], [[1, -0.35], [-0.35, 0.25]], count)
    wait = random.normal(effect[cafe, 0] + effect[cafe, 1] * afternoon, 0.5)
    rows = {"cafe": cafe + 1, "afternoon": afternoon, "wait": wait}
    return {"N": cafe.size, "J": count} | rows


def errors(random: Generator) -> Data:
    count = 200
    age, x = random.normal(size=(2, count))
    y = random.normal(-0.5 * age + 0.3 * x, 0.6)
    x_error, y_error = random.uniform(0.1, 1, (2, count))
    seen = {"x_seen": random.normal(x, x_error), "y_seen": random.normal(y, y_error)}
    return {"N": count, "age": age, "x_error": x_error, "y_error": y_error} | seen


def putts(random: Generator) -> Data:
    feet = np.linspace(1, 60, 30)
    angle, spread = np.arcsin(0.107 / feet), 0.08 * (feet + 1)
    chance = (2 * ndtr(angle / 0.018) - 1) * (ndtr(2 / spread) - ndtr(-1 / spread))
    tries = (20_000 / feet).astype(int)
    holed = random.binomial(tries, chance)
    return {"N": feet.size, "feet": feet, "angle": angle, "tries": tries, "holed": holed}


def ratings(random: Generator) -> Data:
    count = 1500
    x = np.column_stack([random.integers(0, 2, (count, 2)), random.normal(size=count)])
    schooling = random.integers(0, 8, count)
    reached = np.r_[0, random.dirichlet([2] * 7).cumsum()][schooling]
    latent = random.logistic(x @ [-0.7, 0.5, 0.3] + 0.8 * reached)
    rating = np.searchsorted(np.linspace(-2, 2, 6), latent)
    return {"N": count, "K": 3, "x": x, "schooling": schooling, "rating": rating}


def frailty(random: Generator) -> Data:
    count, patients = 600, 150
    x, patient = random.normal(size=(count, 3)), np.arange(count) % patients
    hazard = random.gamma(2, 0.5, patients)[patient] * np.exp(x @ [0.5, -0.5, 0.2] - 1)
    follow_up = random.uniform(1, 6, count)
    time = np.minimum(random.weibull(1.3, count) * hazard ** (-1 / 1.3), follow_up)
    rows = {"x": x, "patient": patient + 1, "follow_up": follow_up, "time": time}
    return {"N": count, "K": 3, "J": patients} | rows


def main() -> None:
    for simulate in (cafes, errors, putts, ratings, frailty):
        data = simulate(np.random.default_rng(1))
        lists = {name: np.round(values, 5).tolist() for name, values in data.items()}
        text = json.dumps(lists, separators=(",", ":"))
        (SIMULATED / f"{simulate.__name__}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
