"""Sample one posterior with one peer, on one core, and print one line of JSON."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from common import Data, Fit, Settings, configure

PEERS = ("stan", "stanli", "nutpie", "nutpie-lowrank", "numpyro")
POSTERIORS = {
    "eight_schools": "eight_schools-eight_schools_noncentered",
    "diamonds": "diamonds-diamonds",
    "radon": "radon_all-radon_hierarchical_intercept_noncentered",
    "wells": "wells_data-wells_dae_inter_model",
    "irt": "irt_2pl-irt_2pl",
    "ark": "arK-arK",
    "garch": "garch-garch11",
    "mixture": "low_dim_gauss_mix-low_dim_gauss_mix",
    "hmm": "hmm_example-hmm_example",
    "gp": "gp_pois_regr-gp_pois_regr",
}

# Numerical libraries are imported inside functions, because `configure` must come
# first and because a run needs only its own peer.


def sample(peer: str, model: str, data: Data, settings: Settings) -> Fit:
    if peer == "stan":
        import peer_stan

        return peer_stan.sample(model, data, settings)
    if peer == "stanli":
        import peer_stanli

        return peer_stanli.sample(model, data, settings)
    if peer == "numpyro":
        import peer_numpyro

        return peer_numpyro.sample(model, data, settings)
    import peer_nutpie

    return peer_nutpie.sample(model, data, settings, low_rank=peer == "nutpie-lowrank")


def measure(args: argparse.Namespace, cache: Path) -> dict[str, Any]:
    from posteriors import Posterior
    from summary import max_abs_z, max_rhat, max_sd_error, scalars, summarise

    posterior = Posterior(args.posteriordb, args.posterior)
    reference = None
    if args.reference:
        reference = json.loads(args.reference.read_text())["parameters"]
    elif draws := posterior.reference_draws():
        reference = summarise(draws)

    settings = Settings(args.chains, args.tune, args.draws, args.seed, cache)
    if args.peer == "ppl":
        import peer_ppl

        fit = peer_ppl.sample(args.posterior, args.posteriordb, settings)
    else:
        fit = sample(args.peer, posterior.model, posterior.data(), settings)

    run = {
        "peer": args.peer,
        "version": fit.version,
        "posterior": args.posterior,
        "chains": args.chains,
        "tune": args.tune,
        "draws": args.draws,
        "seed": args.seed,
        "divergences": fit.divergences,
    }
    if args.save_reference:
        everything = summarise(scalars(fit.draws))
        saved = run | {"max_rhat": max_rhat(everything), "parameters": everything}
        args.save_reference.write_text(json.dumps(saved, indent=1) + "\n")

    summary = summarise(scalars({name: fit.draws[name] for name in posterior.variables}))
    ess = min(scalar["ess_bulk"] for scalar in summary.values())
    return run | {
        "compile_s": fit.compile.wall,
        "compile_cpu_s": fit.compile.cpu,
        "sampling_wall_s": fit.sampling.wall,
        "sampling_cpu_s": fit.sampling.cpu,
        "gradient_evaluations": fit.gradients,
        "us_per_leapfrog": 1e6 * fit.sampling.cpu / fit.gradients,
        "min_ess_bulk": ess,
        "ess_per_s": ess / fit.sampling.cpu,
        "max_rhat": max_rhat(summary),
        "max_abs_z": max_abs_z(summary, reference) if reference else None,
        "max_sd_error": max_sd_error(summary, reference) if reference else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--posteriordb", type=Path, required=True, help="a posteriordb checkout")
    add("--peer", choices=("ppl", *PEERS), required=True)
    add("--posterior", choices=POSTERIORS.values(), required=True, metavar="NAME")
    add("--chains", type=int, default=4)
    add("--tune", type=int, default=1000)
    add("--draws", type=int, default=1000)
    add("--seed", type=int, default=1)
    add("--cache", type=Path, help="keep build products here (default: discard them)")
    add("--save-reference", type=Path, help="write each parameter's summary here")
    add("--reference", type=Path, help="compare with a file from --save-reference")
    args = parser.parse_args()

    with TemporaryDirectory() as scratch:
        cache = (args.cache or Path(scratch)).resolve()
        cache.mkdir(parents=True, exist_ok=True)
        configure(cache)
        print(json.dumps(measure(args, cache)))


if __name__ == "__main__":
    main()
