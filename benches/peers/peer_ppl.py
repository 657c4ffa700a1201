"""ppl itself, through the `ppl-bench` program that `PPL_BENCH` names."""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import Fit, Settings, Timing


def gradient_seconds(posterior: str, checkout: Path) -> float:
    command = [os.environ["PPL_BENCH"], "gradient", posterior, "--json"]
    environment = os.environ | {"POSTERIORDB": str(checkout)}
    report = json.loads(subprocess.check_output(command, env=environment))
    return float(report["gradient_s"])


def sample(posterior: str, checkout: Path, settings: Settings) -> Fit:
    """The times are the program's own, from binding the data to holding the trace."""
    command = [os.environ["PPL_BENCH"], "fit", posterior, "--json"]
    for option in ("chains", "tune", "draws", "seed"):
        command += [f"--{option}", str(getattr(settings, option))]
    with TemporaryDirectory(dir=settings.cache) as scratch:
        saved = Path(scratch) / "draws"
        environment = os.environ | {"POSTERIORDB": str(checkout)}
        output = subprocess.check_output(
            [*command, "--save-draws", saved], env=environment, timeout=settings.cap
        )
        values = np.fromfile(saved, "<f8").reshape(-1, settings.chains, settings.draws)
    report = json.loads(output)

    draws: dict[str, np.ndarray] = {}
    elements: dict[str, list[np.ndarray]] = {}
    for name, scalar in zip(report["scalars"], values, strict=True):
        variable, bracket, _ = name.partition("[")
        if bracket:
            elements.setdefault(variable, []).append(scalar)
        else:
            draws[variable] = scalar
    return Fit(
        compile=Timing(),
        sampling=Timing(report["wall_s"], report["cpu_s"]),
        gradients=report["steps"],
        divergences=int(report["divergences"]),
        draws=draws | {name: np.stack(x, axis=-1) for name, x in elements.items()},
    )
