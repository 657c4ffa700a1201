"""Check the peers' programs against Stan's log densities at the checkpoints.

The checkpoints are without Jacobians and up to a constant, so differences between points
are compared. CmdStan must build each program, so it is checked only when named.
"""

import argparse
import json
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from catalogue import POSTERIORS
from common import Data, configure
from programs import HERE, PEERS, peers_of

CHECKED = ("stanli", "nutpie", "numpyro")
RELATIVE = 1e-6
# The checkpoints of these carry the error of a loose ODE solver.
ABSOLUTE = {"lotka_volterra": 1e-3, "sir": 1e-3}


def parameters(model: str, point: dict[str, Any]) -> Data:
    """A checkpoint's values, under the peers' names."""
    import numpy as np

    values = {name: np.array(x, dtype=float) for name, x in point["parameters"].items()}
    if model == "hier_2pl":
        values["r"] = values.pop("L_Omega")[1, 0]
    return values


def error(
    peer: str, model: str, checkout: Path, cache: Path, points: list[Data]
) -> float:
    """The largest error of a difference, as a share of what is allowed."""
    import numpy as np

    from posteriors import Posterior

    data = Posterior(checkout, model).data()
    density = import_module(PEERS[peer].module).log_density(model, data, cache)
    ours = np.diff([density(parameters(model, point)) for point in points])
    theirs = np.diff([point["log_density"] for point in points])
    allowed = ABSOLUTE.get(model, RELATIVE * np.maximum(1, abs(theirs)))
    return float(np.max(abs(ours - theirs) / allowed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL", help="default: all that have checkpoints")
    add("--peers", nargs="+", choices=("stan", *CHECKED), default=CHECKED)
    add("--posteriordb", type=Path, default=os.environ.get("POSTERIORDB"))
    add("--checkpoints", type=Path, default=HERE.parent / "checkpoints")
    add("--cache", type=Path, default=HERE.parents[1] / "target" / "peers")
    args = parser.parse_args()
    files = {name: args.checkpoints / f"{p.id}.json" for name, p in POSTERIORS.items()}
    files = {name: path for name, path in files.items() if path.exists()}
    if not args.posteriordb:
        parser.error("set POSTERIORDB or --posteriordb to a posteriordb checkout")
    if not files or set(args.models) - files.keys():
        parser.error(f"there are checkpoints for {', '.join(files) or 'no model'}")

    cache = args.cache.resolve()
    configure(cache)
    outcomes = []
    for model in args.models or files:
        points = json.loads(files[model].read_text())["points"]
        for peer in (peer for peer in args.peers if peer in peers_of(model)):
            share = error(peer, model, args.posteriordb, cache, points)
            outcomes.append(share <= 1)
            verdict = "ok" if outcomes[-1] else "WRONG"
            print(
                f"{model}, {peer}: {verdict} ({share:.1g} of the tolerance)", flush=True
            )
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
