"""The Markdown report of a comparison."""

import math
from collections.abc import Iterable
from statistics import geometric_mean, median

from forward import WORKLOADS
from programs import PEERS, versions
from results import Result, Results, faults, middle
from runner import processor
from tables import figure, table

type Models = dict[str, Results]


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return f"({len(names)}): {', '.join(names) or 'none'}."


def worst(runs: list[Result], field: str, style: str) -> str:
    values = [float(run[field]) for run in runs if run[field] is not None]
    if not values:
        return "-"
    return format(math.nan if any(map(math.isnan, values)) else max(values), style)


def against_best(models: dict[str, dict[str, float]], *, more_is_better: bool) -> str:
    """Every system's figure, and ppl's against the best peer's."""
    present = dict.fromkeys(system for values in models.values() for system in values)
    systems = [system for system in ("ppl", *PEERS) if system in present]
    systems += [system for system in present if system not in systems]
    rows, ratios = [], {}
    for model, values in models.items():
        cells = [
            figure(values[system]) if system in values else "-" for system in systems
        ]
        peers = sorted(values.keys() - {"ppl"}, key=values.__getitem__)
        best = peers[-1 if more_is_better else 0] if peers else "-"
        if peers and "ppl" in values:
            ratios[model] = (values["ppl"] / values[best]) ** (
                1 if more_is_better else -1
            )
        rows.append(
            [model, *cells, best, figure(ratios[model]) if model in ratios else "-"]
        )
    if ratios:
        least, blanks = min(ratios, key=ratios.__getitem__), [""] * (len(systems) + 1)
        mean = geometric_mean(ratios.values())
        rows.append(
            [f"**geometric mean of {len(ratios)}**", *blanks, f"**{figure(mean)}**"]
        )
        rows.append([f"**least** ({least})", *blanks, f"**{figure(ratios[least])}**"])
    return table(" | ".join(["model", *systems, "best peer", "ppl's lead"]), rows)


def who_converges(models: Models) -> str:
    good = {model: results.ess_per_s().keys() for model, results in models.items()}
    theirs = [model for model in models if good[model] - {"ppl"}]
    others = [model for model in models if model not in theirs]
    lines = [f"- Some peer's default fit is good {listed(theirs)}"]
    if any(
        "ppl" in results.runs or results.over_cap & {"ppl"} for results in models.values()
    ):
        lines += [
            "- **Of those, ppl has no good fit, and the mean leaves them out** "
            + listed(model for model in theirs if "ppl" not in good[model]),
            f"- Only ppl has a good fit {listed(m for m in others if good[m])}",
        ]
    lines.append(f"- No system has a good fit {listed(m for m in others if not good[m])}")
    return "\n".join(lines)


def not_counted(models: Models) -> str:
    rows = []
    for model, results in models.items():
        for system in dict.fromkeys([*results.runs, *results.stopped]):
            fits = results.runs.get(system, [])
            why = [f"seed {f['seed']}: {', '.join(faults(f))}" for f in fits if faults(f)]
            why += [results.stopped[system]] if system in results.stopped else []
            if why:
                rows.append([model, system, "; ".join(why)])
    return table("model | system | why", rows) if rows else "None."


def all_fits(models: Models) -> str:
    head = "model | system | good seeds | CPU s | steps | µs per step | min ESS"
    head += " | ESS per s | divergences | R-hat | z | sd error"
    medians = ["sampling_cpu_s", "gradient_evaluations", "us_per_leapfrog"]
    medians += ["min_ess_bulk", "ess_per_s"]
    rows = (
        [
            model,
            system,
            f"{len(results.good(system))} of {len(fits)}",
            *(figure(middle(fits, field)) for field in medians),
            f"{middle(fits, 'divergences'):g}",
            worst(fits, "max_rhat", ".3f"),
            worst(fits, "max_abs_z", ".1f"),
            worst(fits, "max_sd_error", ".1%"),
        ]
        for model, results in models.items()
        for system, fits in results.runs.items()
    )
    return table(head, rows)


def all_forward(models: Models) -> str:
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
            system,
            str(len(runs)),
            figure(middle(runs, "draws_per_s")),
            f"{numbers_per_draw(runs[0]):,}",
            figure(median(map(outcome_sd, runs))),
        ]
        for model, results in models.items()
        for system, runs in results.runs.items()
    )
    head = "workload | system | seeds | draws per s | numbers per draw | sd of the last"
    return table(head, rows)


def setting(models: Models) -> str:
    timed = {peer for results in models.values() for peer in results.gradients} - {"ppl"}
    texts = [versions(PEERS[peer].packages) for peer in timed]
    for results in models.values():
        texts += [
            runs[0]["version"] for name, runs in results.runs.items() if name != "ppl"
        ]
    parts = sorted({part for text in texts for part in text.split(", ")})
    return f"One core of {processor()}; {', '.join(parts) or 'no peer'}."


def report(models: Models) -> str:
    posteriors = {name: r for name, r in models.items() if name not in WORKLOADS}
    workloads = {name: r for name, r in models.items() if name in WORKLOADS and r.runs}
    parts = [setting(models)]
    if posteriors:
        times = {
            model: {system: 1e6 * time for system, time in results.gradients.items()}
            for model, results in posteriors.items()
        }
        parts += [
            "### Microseconds per gradient",
            against_best(times, more_is_better=False),
        ]
    if any(results.runs or results.stopped for results in posteriors.values()):
        rates = {model: results.ess_per_s() for model, results in posteriors.items()}
        parts += [
            "### Minimum bulk ESS per second, warm-up included",
            "Medians over good fits.",
            against_best(rates, more_is_better=True),
            who_converges(posteriors),
            "### Fits that do not count, or were not made",
            not_counted(posteriors),
            "### Every fit",
            "Medians over all seeds, but the worst R-hat, z and sd error of any scalar.",
            all_fits(posteriors),
        ]
    if workloads:
        rates = {
            model: {
                system: middle(runs, "draws_per_s") for system, runs in r.runs.items()
            }
            for model, r in workloads.items()
        }
        parts += [
            "### Prior predictive draws per second",
            against_best(rates, more_is_better=True),
            all_forward(workloads),
        ]
    return "\n\n".join(parts)
