"""Sets ppl's mode, Laplace approximation and Pathfinder beside CmdStan's."""

import argparse
import json
import os
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import stanio

import peer_stan
from catalogue import POSTERIORS
from common import configure, timed
from posteriors import Posterior

METHODS = ("optimise", "laplace", "pathfinder")

# Its Laplace approximation begins at a mode that another run has found.
STAN_RUNS = {
    "optimise": ["optimize output file=out.csv sig_figs=12"],
    "laplace": [
        "optimize jacobian=1 output file=mode.csv sig_figs=12",
        "laplace mode=mode.csv jacobian=1 output file=out.csv",
    ],
    "pathfinder": ["pathfinder output file=out.csv"],
}

type Scalars = dict[str, np.ndarray]


@dataclass(frozen=True)
class Answer:
    seconds: float
    scalars: Scalars
    """The draws of each scalar, under a name such as `beta[1]`. A mode is one draw."""


def run_stan(exe: Path, folder: Path, method: str, seed: int) -> Answer | None:
    with timed() as timing:
        for options in STAN_RUNS[method]:
            command = [str(exe), *options.split(), "refresh=0", "data", "file=data.json"]
            command += ["random", f"seed={seed}"]
            if subprocess.run(command, cwd=folder, capture_output=True).returncode:
                return None
    header, rows = stanio.read_csv([str(folder / "out.csv")])
    names = header.strip().split(",")
    columns = rows.reshape(-1, len(names)).T
    names = [name.replace(".", "[", 1) + "]" * ("." in name) for name in names]
    return Answer(timing.cpu, dict(zip(names, columns, strict=True)))


def run_ppl(model: str, seed: int) -> dict[str, Answer | None]:
    command = [os.environ["PPL_BENCH"], "quick", model, "--seed", str(seed)]
    report = json.loads(subprocess.check_output(command))

    def answer(found: dict[str, Any]) -> Answer | None:
        if "error" in found:
            return None
        scalars = {name: np.array(own) for name, own in found.get("draws", {}).items()}
        for name, values in found.get("values", {}).items():
            scalars[name] = np.array(values[:1])
            scalars |= {
                f"{name}[{at}]": np.array([own]) for at, own in enumerate(values, 1)
            }
        return Answer(found["cpu_s"], scalars)

    return {method: answer(report[method]) for method in METHODS}


def largest_gap(first: Scalars, second: Scalars, scales: dict[str, float]) -> float:
    """Between the medians, in posterior standard deviations."""
    shared = first.keys() & second.keys() & scales.keys()
    return max(
        abs(np.median(first[name]) - np.median(second[name])) / scales[name]
        for name in shared
    )


def compare(model: str, cache: Path, seeds: int) -> dict[str, float]:
    """Prints a row for each method, and gives how many times as fast ppl is."""
    posterior = Posterior(Path(os.environ["POSTERIORDB"]), model)
    exe, _ = peer_stan.build(model, cache)
    with TemporaryDirectory(dir=cache) as name:
        folder, saved = Path(name), Path(name) / "draws"
        stanio.write_stan_json(str(folder / "data.json"), posterior.data())
        command = [
            os.environ["PPL_BENCH"],
            "fit",
            model,
            "--json",
            "--save-draws",
            str(saved),
        ]
        names = json.loads(subprocess.check_output(command))["scalars"]
        exact = dict(
            zip(names, np.fromfile(saved, "<f8").reshape(len(names), -1), strict=True)
        )
        runs = [
            (
                run_ppl(model, seed),
                {method: run_stan(exe, folder, method, seed) for method in METHODS},
            )
            for seed in range(1, seeds + 1)
        ]
    scales, leads = {name: float(draws.std()) for name, draws in exact.items()}, {}
    for method in METHODS:
        pairs = [(ours[method], theirs[method]) for ours, theirs in runs]
        failures = " | ".join(str(side.count(None)) for side in zip(*pairs, strict=True))
        both = [(ours, theirs) for ours, theirs in pairs if ours and theirs]
        figures = [
            [1e3 * ours.seconds, 1e3 * theirs.seconds, theirs.seconds / ours.seconds]
            + [largest_gap(ours.scalars, theirs.scalars, scales)]
            + [largest_gap(own.scalars, exact, scales) for own in (ours, theirs)]
            for ours, theirs in both
        ]
        medians = [statistics.median(column) for column in zip(*figures, strict=True)]
        print(
            f"| {model} | {method} | {failures} |",
            *(f"{x:.3g} |" for x in medians),
            flush=True,
        )
        if medians:
            leads[method] = medians[2]
    return leads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    core = [name for name, entry in POSTERIORS.items() if entry.group == "core"]
    parser.add_argument("models", nargs="*", default=core)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cache", type=Path, default=Path("target/peers"))
    arguments = parser.parse_args()
    cache = arguments.cache.resolve()
    configure(cache)
    columns = (
        "model | method | ppl failed | CmdStan failed | ppl, ms | CmdStan, ms | lead"
    )
    columns += " | gap between them | ppl's gap to NUTS | CmdStan's gap to NUTS"
    print(f"| {columns} |\n|{' --- |' * (columns.count('|') + 1)}")
    leads = [compare(model, cache, arguments.seeds) for model in arguments.models]
    for method in METHODS:
        own = [lead[method] for lead in leads if method in lead]
        mean = statistics.geometric_mean(own)
        print(f"{method}: geometric mean {mean:.3g}, least {min(own):.3g}")


if __name__ == "__main__":
    main()
