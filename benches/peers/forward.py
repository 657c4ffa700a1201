"""Time prior predictive sampling with one peer, on one core; print one line of JSON."""

import argparse
import json
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from common import configure, timed

PEERS = ("pymc-numba", "pymc-jax", "pymc-numba-batched", "pymc-jax-batched", "numpyro")
WORKLOADS = ("local_trend", "iv")
STEPS = 500
ROWS = 1000


def measure(args: argparse.Namespace) -> dict[str, Any]:
    # Imported here because `configure` must come first.
    import numpy as np

    if args.peer == "numpyro":
        from forward_numpyro import VERSION, sampler
    else:
        from forward_pymc import VERSION, sampler

    z, t = np.random.default_rng(0).standard_normal((2, ROWS))
    data = {"T": STEPS, "z": z, "t": t}
    with timed() as compile_time:
        draw = sampler(args.peer, args.workload, data, args.draws, args.seed)

    values = draw()  # untimed, so that no repeat pays for a first call
    repeats = []
    for _ in range(args.repeats):
        del values
        with timed() as timing:
            values = draw()
        repeats.append(timing)

    cpu = statistics.median(timing.cpu for timing in repeats)
    return {
        "peer": args.peer,
        "version": VERSION,
        "workload": args.workload,
        "draws": args.draws,
        "repeats": args.repeats,
        "compile_s": compile_time.wall,
        "compile_cpu_s": compile_time.cpu,
        "sampling_wall_s": statistics.median(timing.wall for timing in repeats),
        "sampling_cpu_s": cpu,
        "draws_per_s": args.draws / cpu,
        "shapes": {name: x.shape for name, x in sorted(values.items())},
        "last_element_sd": {
            name: float(x.reshape(args.draws, -1)[:, -1].std())
            for name, x in sorted(values.items())
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", choices=PEERS, required=True)
    parser.add_argument("--workload", choices=WORKLOADS, required=True)
    parser.add_argument("--draws", type=int, default=4000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cache", type=Path, help="keep build products here")
    args = parser.parse_args()

    with TemporaryDirectory() as scratch:
        configure((args.cache or Path(scratch)).resolve())
        print(json.dumps(measure(args)))


if __name__ == "__main__":
    main()
