"""Sample one posterior with one peer, on one core, and print one line of JSON."""

import argparse
import json
import signal
import subprocess
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from catalogue import POSTERIORS
from common import Fit, Settings, configure
from programs import HERE, PEERS, peers_of, versions

# Numerical libraries are imported inside functions, because `configure` must come
# first and because a run needs only its own peer.


def gradient(args: argparse.Namespace, cache: Path) -> dict[str, Any]:
    from posteriors import Posterior

    if args.peer == "ppl":
        from peer_ppl import gradient_seconds

        return {"gradient_s": gradient_seconds(args.posterior, args.posteriordb)}
    data = Posterior(args.posteriordb, args.posterior).data()
    peer = import_module(PEERS[args.peer].module)
    return {"gradient_s": peer.gradient_seconds(args.posterior, data, cache)}


def sample(args: argparse.Namespace, cache: Path) -> Fit:
    from posteriors import Posterior

    low_rank = args.peer == "nutpie-lowrank"
    settings = Settings(
        args.chains, args.tune, args.draws, args.seed, args.cap, cache, low_rank
    )
    if args.peer == "ppl":
        import peer_ppl

        return peer_ppl.sample(args.posterior, args.posteriordb, settings)
    data = Posterior(args.posteriordb, args.posterior).data()
    peer = import_module(PEERS[args.peer].module)
    fit: Fit = peer.sample(args.posterior, data, settings)
    return fit


def reference(args: argparse.Namespace) -> Any:
    from posteriors import Posterior
    from summary import summarise

    saved = HERE.parent / "references" / f"{POSTERIORS[args.posterior].id}.json"
    if args.reference or saved.exists():
        return json.loads((args.reference or saved).read_text())["parameters"]
    draws = Posterior(args.posteriordb, args.posterior).reference_draws()
    return summarise(draws) if draws else None


def measure(args: argparse.Namespace, cache: Path) -> dict[str, Any]:
    import summary

    entry, fit = POSTERIORS[args.posterior], sample(args, cache)
    run = {
        "peer": args.peer,
        "version": "ppl" if args.peer == "ppl" else versions(PEERS[args.peer].packages),
        "posterior": entry.id,
        "chains": args.chains,
        "tune": args.tune,
        "draws": args.draws,
        "seed": args.seed,
        "divergences": fit.divergences,
    }
    if args.save_reference:
        whole = summary.summarise(summary.scalars(fit.draws))
        saved = run | {"max_rhat": summary.max_rhat(whole), "parameters": whole}
        args.save_reference.write_text(json.dumps(saved, indent=1) + "\n")

    # ppl returns just what is reported, in which a pair of vectors may be one matrix.
    names = fit.draws if args.peer == "ppl" else entry.reported
    draws = summary.scalars({name: fit.draws[name] for name in names})
    ess, rhat = summary.least_ess_and_largest_rhat(draws)
    z = sd_error = None
    if theirs := reference(args):
        ours = summary.summarise(draws)
        z, sd_error = summary.max_abs_z(ours, theirs), summary.max_sd_error(ours, theirs)
    return run | {
        "compile_s": fit.compile.wall,
        "compile_cpu_s": fit.compile.cpu,
        "sampling_wall_s": fit.sampling.wall,
        "sampling_cpu_s": fit.sampling.cpu,
        "gradient_evaluations": fit.gradients,
        "us_per_leapfrog": 1e6 * fit.sampling.cpu / fit.gradients,
        "min_ess_bulk": ess,
        "ess_per_s": ess / fit.sampling.cpu,
        "max_rhat": rhat,
        "max_abs_z": z,
        "max_sd_error": sd_error,
    }


def main() -> None:
    names = {entry.id: name for name, entry in POSTERIORS.items()}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--posteriordb", type=Path, required=True, help="a posteriordb checkout")
    add("--peer", choices=("ppl", *PEERS), required=True)
    add(
        "--posterior",
        type=lambda text: names.get(text, text),
        choices=POSTERIORS,
        required=True,
        metavar="NAME",
        help="ppl's name or posteriordb's",
    )
    add("--gradient", action="store_true", help="time a gradient, and do not sample")
    add("--chains", type=int, default=4)
    add("--tune", type=int, default=1000)
    add("--draws", type=int, default=1000)
    add("--seed", type=int, default=1)
    add("--cap", type=float, default=86400, help="end by SIGALRM after sampling so long")
    add("--cache", type=Path, help="keep build products here (default: discard them)")
    add("--save-reference", type=Path, help="write each parameter's summary here")
    add("--reference", type=Path, help="compare with a file from --save-reference")
    args = parser.parse_args()
    if args.peer not in ("ppl", *peers_of(args.posterior)):
        parser.error(f"{args.peer} has no program for {args.posterior}")

    try:
        with TemporaryDirectory() as scratch:
            cache = (args.cache or Path(scratch)).resolve()
            cache.mkdir(parents=True, exist_ok=True)
            configure(cache)
            print(json.dumps((gradient if args.gradient else measure)(args, cache)))
    except subprocess.TimeoutExpired:
        signal.raise_signal(signal.SIGALRM)  # as `capped` ends a peer in this process


if __name__ == "__main__":
    main()
