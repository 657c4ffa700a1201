"""Run ppl beside its peers, each on one core, and print Markdown tables.

Each result is saved as it comes, so an interrupted comparison continues where it
stopped. A result is measured again once the program that made it has changed.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

import forward
import triage
from catalogue import POSTERIORS
from programs import HERE, PEERS, peers_of
from report import report
from results import Result, Results
from runner import Job, RunError, Runner

CHECKOUT = HERE.parents[1]
USUAL = [name for name, entry in POSTERIORS.items() if entry.group != "textbook"]


def choose(specs: list[str], allowed: list[str] | None) -> dict[str, list[str]]:
    """The peers of each model, from specs such as `radon` and `garch:stan,numpyro`."""
    known = sorted({*PEERS, *forward.PEERS})
    if unknown := set(allowed or ()) - {"none", *known}:
        raise ValueError(f"there is no peer {min(unknown)}; there are {', '.join(known)}")
    chosen = {}
    for spec in specs:
        name, _, listed = spec.partition(":")
        models = [model for model, entry in POSTERIORS.items() if entry.group == name]
        for model in models or [name]:
            if model not in POSTERIORS and model not in forward.WORKLOADS:
                names = ", ".join([*POSTERIORS, *forward.WORKLOADS])
                raise ValueError(f"there is no model {model}; there are {names}")
            able = peers_of(model) if model in POSTERIORS else list(forward.PEERS)
            peers = listed.split(",") if listed else able
            if not set(peers) <= set(able):
                raise ValueError(f"the peers for {model} are {', '.join(able)}")
            chosen[model] = [peer for peer in peers if allowed is None or peer in allowed]
    return chosen


def cargo_environment() -> dict[str, str]:
    """Conda's compiler variables would make Cargo rebuild, with other flags."""
    unwanted = ("CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "LDFLAGS")
    return {name: value for name, value in os.environ.items() if name not in unwanted}


def build(features: str) -> Path:
    """Build `ppl-bench` with the default release flags, and return its path."""
    command = ["cargo", "build", "--release", "-p", "ppl-benchmarks"]
    command += ["--features", features, "--message-format=json-render-diagnostics"]
    environment = cargo_environment()
    output = subprocess.check_output(command, cwd=CHECKOUT, env=environment, text=True)
    executables = [json.loads(line).get("executable") for line in output.splitlines()]
    return Path(next(filter(None, executables)))


def cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def on_cores(jobs: int, work: Callable[[str], None], models: Iterable[str]) -> None:
    """Share out the models among threads, whose children inherit one core from each."""
    waiting: SimpleQueue[str | None] = SimpleQueue()
    for model in [*models, *[None] * jobs]:
        waiting.put(model)
    errors: list[Exception] = []

    def worker(core: int) -> None:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {core})
        try:
            while not errors and (model := waiting.get()):
                work(model)
        except Exception as error:
            errors.append(error)

    # As daemons, they start nothing more once the comparison is interrupted.
    threads = [
        Thread(target=worker, args=[core], daemon=True) for core in cores()[-jobs:]
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]


class Comparison:
    def __init__(self, runner: Runner, chosen: dict[str, list[str]]) -> None:
        self._runner = runner
        self._chosen = chosen
        self._ours = ["ppl"] if runner.ppl else []
        self.results = {model: Results() for model in chosen}

    def _attempt(self, job: Job) -> Result | None:
        try:
            return self._runner.result(job)
        except RunError as error:
            self.results[job.model].failures.append(str(error))
            return None

    def time_gradients(self, model: str) -> None:
        peers = dict.fromkeys(PEERS[peer].gradient for peer in self._chosen[model])
        for system in (*self._ours, *peers):
            if result := self._attempt(Job(model, system)):
                self.results[model].gradients[system] = result["gradient_s"]

    def run(self, model: str, seeds: int, quick: bool) -> None:
        results, peers = self.results[model], self._chosen[model]
        if model in POSTERIORS:
            peers = triage.in_order(peers, results)
            if quick:
                kept = triage.fastest_of_each_sampler(peers, results)
                left_out = (peer for peer in peers if peer not in kept)
                results.stopped |= dict.fromkeys(left_out, "left out by --quick")
        # The systems take turns, so that a slow spell of the machine touches all alike.
        for seed in range(1, seeds + 1):
            for system in (*self._ours, *peers):
                if system not in results.stopped:
                    self._run_once(Job(model, system, seed))

    def _run_once(self, job: Job) -> None:
        results, cap = self.results[job.model], self._runner.cap
        optional = job.system != "ppl" and job.model in POSTERIORS
        if optional and (reason := triage.reason_to_skip(job.system, results, cap)):
            results.stopped[job.system] = f"skipped from seed {job.seed}: {reason}"
        elif (result := self._attempt(job)) is None:
            return
        elif "over_cap" not in result:
            results.runs.setdefault(job.system, []).append(result)
        else:
            results.over_cap.add(job.system)
            results.stopped[job.system] = (
                f"seed {job.seed} took over {result['over_cap']:g} s"
            )


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    names = ", ".join([*POSTERIORS, *forward.WORKLOADS])
    add("models", nargs="*", metavar="MODEL[:PEER,..]", help=f"a group, or {names}")
    add("--peers", type=lambda text: text.split(","), help="only these, or `none`")
    add("--seeds", type=int, help="runs in each median (3); 0 for gradients alone")
    add("--cap", type=float, help="the most seconds for one fit (600)")
    add("--quick", action="store_true", help="one seed of the fastest peers, cap 20")
    add("--jobs", type=int, default=1, help="how many cores to use, a model on each")
    add("--posteriordb", type=Path, default=os.environ.get("POSTERIORDB"))
    add("--cache", type=Path, default=CHECKOUT / "target" / "peers")
    ours = parser.add_mutually_exclusive_group().add_argument
    ours("--ppl", type=Path, help="a built ppl-bench (default: build it)")
    ours("--no-ppl", action="store_true", help="run the peers alone")
    saved = parser.add_mutually_exclusive_group().add_argument
    saved("--fresh", action="store_true", help="measure again what is saved")
    saved("--saved", action="store_true", help="measure nothing; report what is saved")
    return parser


def main() -> None:
    options = parser()
    args = options.parse_args()
    seeds = args.seeds if args.seeds is not None else 1 if args.quick else 3
    cap = args.cap if args.cap is not None else 20 if args.quick else 600
    everything = USUAL if args.quick else [*USUAL, *forward.WORKLOADS]
    try:
        chosen = choose(args.models or everything, args.peers)
    except ValueError as error:
        options.error(str(error))
    posteriors = [model for model in chosen if model in POSTERIORS]
    if seeds < 0 or not cap > 0:
        options.error("--seeds must not be negative, and --cap must be positive")
    if not 1 <= args.jobs <= len(cores()):
        options.error(f"--jobs must be from 1 to {len(cores())}, the number of cores")
    if posteriors and not (args.posteriordb and args.posteriordb.is_dir()):
        options.error("set POSTERIORDB or --posteriordb to a posteriordb checkout")
    if args.ppl and not args.ppl.is_file():
        options.error(f"there is no file {args.ppl}")
    if "CMDSTAN" not in os.environ and any("stan" in peers for peers in chosen.values()):
        options.error(
            "CMDSTAN is not set: run this in the environment of environment.yml"
        )

    ppl = None if args.no_ppl else args.ppl.resolve() if args.ppl else build("all")
    cache = args.cache.resolve()
    runner = Runner(ppl, args.posteriordb, cache, cap, args.fresh, args.saved)
    comparison = Comparison(runner, chosen)
    results = comparison.results
    on_cores(args.jobs, comparison.time_gradients, posteriors)
    on_cores(args.jobs, lambda model: comparison.run(model, seeds, args.quick), chosen)
    print(report(results))
    if failures := [failure for model in results.values() for failure in model.failures]:
        sys.exit(f"These runs failed, and are not in the tables: {'; '.join(failures)}")


if __name__ == "__main__":
    main()
