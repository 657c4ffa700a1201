"""A distribution of this table, and how its rows are made and checked."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from mpmath import mp, mpf

import generate as core
from generate import Dist, Json, Real, Value


@dataclass
class Family(Dist):
    """`scipy` and `pymc` are None where the peer lacks it."""

    start: Callable[..., Value] | None = None  # Called with the arguments; None is not checked.
    mass: Callable[..., Real] | None = None  # The density's integral, if that is not one.

    @property
    def univariate(self) -> bool:
        return self.kind in {"continuous", "discrete", "atoms"}

    @property
    def with_logcdf(self) -> bool:
        return self.univariate

    def log_tails(self, row: core.Row) -> core.Tails:
        if self.mass is None:
            return super().log_tails(row)
        whole = mp.log(self.mass(*row[:-1]))
        lower, upper = super().log_tails(row)
        return lower + whole, upper + whole


def cross_check(family: Family, peer: core.Pymc, case: Json, tally: Counter[str]) -> None:
    """Hold an ordinary case to the peers, which also settles the order of the arguments."""
    row = [*case["args"], case["x"]]
    found = [("pymc", "logp", peer("logp", row))] if family.pymc else []
    if family.scipy:
        outputs = (k for k in ("logp", "logcdf", "logccdf") if k in case)
        found += [("scipy", output, core.with_scipy(family, output, row)) for output in outputs]
    for name, output, got in found:
        core.require_close(f"{name} {family.name}{row} {output}", got, case[output], 1e-9)
        tally[f"{name} {output}"] += 1
    if family.kind == "continuous":
        check_slope_of_cdf(family, case)
        tally["slope of the CDF"] += 1


def check_slope_of_cdf(family: Family, case: Json) -> None:
    *args, x = core.deep(mpf, [*case["args"], case["x"]])
    with mp.workdps(70):
        step = mpf(10) ** -15
        below, above = (mp.exp(family.log_tails([*args, x + h])[0]) for h in (-step, step))
        slope = float(mp.log((above - below) / (2 * step)))
    core.require_close(f"the CDF of {family.name}{case['args']}", slope, case["logp"], 1e-12)


def start_field(family: Family, case: Json) -> Json:
    if family.start is None:
        return {}
    with mp.workdps(80 + core.decades(case["args"])):
        start = family.start(*core.deep(mpf, case["args"]))
    if start is None or not all(math.isfinite(v) for v in core.leaves(start)):
        return {}
    return {"moment": family.typed([*case["args"], start])[-1]}


def describe(family: Family, seed: int, count: int, tally: Counter[str]) -> Json:
    rng = random.Random(f"{family.name}/{seed}")
    # Without a peer's quantile function, points are placed by bisection.
    placed = replace(family, scipy=family.scipy or (lambda *_: None))
    peer = core.Pymc(family)
    cases = [core.make_case(family, tag, row) for tag, row in core.tagged_rows(placed, rng, count)]
    for case in cases:
        if case["tag"] == "ordinary":
            cross_check(family, peer, case, tally)
        if case["tag"] in {"ordinary", "extreme", "boundary"}:
            case |= start_field(family, case)
    sampling = []
    if family.univariate:
        sampling = [core.make_sampling(placed, "ordinary", core.ordinary_args(family, rng, 4))]
        sampling += [core.make_sampling(placed, "awkward", family.typed(a)) for a in family.awkward]
    for entry in sampling if family.mass else []:
        with mp.workdps(40):
            entry["mass"] = float(family.mass(*core.deep(mpf, entry["args"])))
    head = {"name": family.name, "kind": family.kind, "params": family.names}
    return head | {"cases": cases, "sampling": sampling}
