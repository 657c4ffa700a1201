"""Time the CUDA backend beside JAX on the same card, and print Markdown tables."""

import argparse
import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tables import figure, table

PARTS = ("chains", "gradients", "forward")


def ours(program: str, *arguments: str) -> dict[str, dict[str, Any]]:
    """What `ppl-bench card` reports, by work. Like JAX, it has every core."""
    environment = os.environ | {"RAYON_NUM_THREADS": str(os.cpu_count())}
    output = subprocess.check_output([program, "card", *arguments], env=environment)
    return {line["work"]: line for line in map(json.loads, output.splitlines())}


def compare_times(program: str, part: str, theirs: Iterable[tuple[str, float]]) -> None:
    own = ours(program, part)
    print(table(f"{part} | ppl, ms | JAX, ms | ppl's lead", []))
    for work, time in theirs:
        seconds = own[work]["seconds"]
        figures = map(figure, (1e3 * seconds, 1e3 * time, time / seconds))
        print(f"| {work} | {' | '.join(figures)} |")


def compare_chains(args: argparse.Namespace) -> None:
    import card_chains

    shape = card_chains.Shape(args.chains, args.tune, args.draws)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "draws"
        flags = [
            word for name, n in vars(shape).items() for word in (f"--{name}", str(n))
        ]
        own = ours(args.program, "chains", "--save-draws", str(path), *flags)["radon"]
        draws = card_chains.read_draws(path, shape)
    fits = {
        "ppl": card_chains.Fit(own["compile_s"], own["seconds"], own["steps"], draws),
        "BlackJAX": card_chains.blackjax_fit(shape),
    }
    rows = []
    for name, fit in fits.items():
        ess = fit.least_ess()
        figures = (fit.compile_s, fit.seconds, fit.steps, ess, ess / fit.seconds)
        rows.append([name, *map(figure, figures)])
    head = "compiling, s | fit, s | steps a chain | least ESS | ESS/s"
    print(table(f"radon, {shape.chains} chains | {head}", rows))
    gap = fits["ppl"].greatest_gap(fits["BlackJAX"])
    print(f"\nTheir means differ by at most {gap:.3f} standard deviations.")
    print(f"ppl's verdict: {own['verdict']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=" ".join(PARTS))
    parser.add_argument("--program", required=True, help="`ppl-bench`, with CUDA")
    parser.add_argument("--chains", type=int, default=1024)
    parser.add_argument("--tune", type=int, default=500)
    parser.add_argument("--draws", type=int, default=200)
    args = parser.parse_args()

    # With a platform named, JAX fails where it would fall back to the CPU.
    os.environ.setdefault("JAX_PLATFORMS", "cuda")
    os.environ.update(JAX_ENABLE_X64="1", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    import jax

    import card_kernels

    print(f"{jax.devices()[0].device_kind}; jax {jax.__version__}.")
    for part in args.parts:
        print()
        if part == "chains":
            compare_chains(args)
        else:
            compare_times(args.program, part, card_kernels.PARTS[part]())


if __name__ == "__main__":
    main()
