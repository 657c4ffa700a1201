"""The Markdown report of a comparison."""

import math
import platform
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from forward import WORKLOADS

type Result = dict[str, Any]
type Runs = dict[str, list[Result]]
"""Each peer's results for one model, one for each seed. ppl is among them."""


def figure(value: float) -> str:
    """Three significant digits, or a whole number if it has more."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def table(head: str, rows: Iterable[list[str]]) -> str:
    lines = [head, " | ".join(["---"] + ["---:"] * head.count("|"))]
    return "\n".join(f"| {line} |" for line in [*lines, *map(" | ".join, rows)])


def middle(runs: list[Result], field: str) -> float:
    return median(float(run[field]) for run in runs)


def worst(runs: list[Result], field: str) -> float:
    values = [float(run[field]) for run in runs]
    return math.nan if any(map(math.isnan, values)) else max(values)


def against_best(models: dict[str, Runs], field: str, best: Callable[..., str]) -> str:
    """ppl beside each model's best peer, where `best` is `min` or `max`."""
    rows, ratios = [], []
    for model, runs in models.items():
        values = {peer: middle(results, field) for peer, results in runs.items()}
        if (ours := values.pop("ppl", None)) is None or not values:
            continue
        peer = best(values, key=values.get)
        ratios.append(ours / values[peer] if best is max else values[peer] / ours)
        figures = [figure(ours), figure(values[peer])]
        rows.append([model, *figures, f"{peer} (of {len(values)})", figure(ratios[-1])])
    if not ratios:
        return "No model was run by both ppl and a peer."
    rows.append(
        ["**geometric mean**", "", "", "", f"**{figure(geometric_mean(ratios))}**"]
    )
    rows.append(["**lowest**", "", "", "", f"**{figure(min(ratios))}**"])
    return table("model | ppl | best peer | which | ppl's lead", rows)


def all_fits(models: dict[str, Runs]) -> str:
    head = "model | system | seeds | CPU s | steps | µs per step | min ESS | ESS per s"
    head += " | divergences | R-hat | z | sd error"
    medians = ["sampling_cpu_s", "gradient_evaluations", "us_per_leapfrog"]
    medians += ["min_ess_bulk", "ess_per_s"]
    rows = (
        [
            model,
            peer,
            str(len(results)),
            *(figure(middle(results, field)) for field in medians),
            f"{middle(results, 'divergences'):g}",
            f"{worst(results, 'max_rhat'):.3f}",
            f"{worst(results, 'max_abs_z'):.1f}",
            f"{worst(results, 'max_sd_error'):.1%}",
        ]
        for model, runs in models.items()
        for peer, results in runs.items()
    )
    return table(head, rows)


def all_forward(models: dict[str, Runs]) -> str:
    def numbers_per_draw(run: Result) -> int:
        return sum(math.prod(shape[1:]) for shape in run["shapes"].values())

    def outcome_sd(run: Result) -> float:
        spreads = run["last_element_sd"]
        return float(
            next(spreads[name] for name in ("y", "rows", "pair") if name in spreads)
        )

    rows = (
        [
            model,
            peer,
            str(len(results)),
            figure(middle(results, "draws_per_s")),
            f"{numbers_per_draw(results[0]):,}",
            figure(median(map(outcome_sd, results))),
        ]
        for model, runs in models.items()
        for peer, results in runs.items()
    )
    head = "workload | system | seeds | draws per s | numbers per draw | sd of the last"
    return table(head, rows)


def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.processor() or platform.machine()


def report(models: dict[str, Runs]) -> str:
    fits = {name: runs for name, runs in models.items() if name not in WORKLOADS}
    draws = {name: runs for name, runs in models.items() if name in WORKLOADS}
    results = [
        run for runs in models.values() for seeds in runs.values() for run in seeds
    ]
    versions = {part for run in results for part in run["version"].split(", ")}
    parts = [f"One core of {processor()}; {', '.join(sorted(versions))}."]
    if fits:
        parts += [
            "### Microseconds per leapfrog step",
            against_best(fits, "us_per_leapfrog", min),
            "### Minimum bulk ESS per second, warm-up included",
            against_best(fits, "ess_per_s", max),
            "### Every fit",
            "Medians over seeds, but the worst R-hat, z and sd error of any scalar.",
            all_fits(fits),
        ]
    if draws:
        parts += [
            "### Prior predictive draws per second",
            against_best(draws, "draws_per_s", max),
            all_forward(draws),
        ]
    return "\n\n".join(parts)
