"""What a comparison knows about one model, and which fits count."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any

type Result = dict[str, Any]
"""What `run.py` or `forward.py` printed."""

LARGEST_R_HAT = 1.01
DIVERGING_SHARE = 0.005
LARGEST_Z = 4.5


def faults(fit: Result) -> list[str]:
    """Why a fit is not good. A figure that is NaN is a fault."""
    found = []
    if not fit["max_rhat"] <= LARGEST_R_HAT:
        found.append(f"R-hat {fit['max_rhat']:.3f}")
    if (share := fit["divergences"] / (fit["chains"] * fit["draws"])) >= DIVERGING_SHARE:
        found.append(f"{share:.1%} diverged")
    if fit["max_abs_z"] is not None and not fit["max_abs_z"] <= LARGEST_Z:
        found.append(f"z {fit['max_abs_z']:.1f}")
    return found


def middle(runs: list[Result], name: str) -> float:
    return median(float(run[name]) for run in runs)


@dataclass
class Results:
    """Each field is by system, and ppl is among them."""

    gradients: dict[str, float] = field(default_factory=dict)
    """Seconds."""
    runs: dict[str, list[Result]] = field(default_factory=dict)
    """Those that ended, one for each seed."""
    over_cap: set[str] = field(default_factory=set)
    stopped: dict[str, str] = field(default_factory=dict)
    """Why a system was not run, or not with every seed."""
    failures: list[str] = field(default_factory=list)

    def good(self, system: str) -> list[Result]:
        return [fit for fit in self.runs.get(system, []) if not faults(fit)]

    def ess_per_s(self) -> dict[str, float]:
        """The median over its good fits, for each system that has any."""
        good = {system: self.good(system) for system in self.runs}
        return {name: middle(fits, "ess_per_s") for name, fits in good.items() if fits}
