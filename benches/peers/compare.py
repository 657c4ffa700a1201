"""Run ppl beside its peers, on one core, and print Markdown tables.

Each result is saved as it comes, so an interrupted comparison continues where it
stopped. A result is measured again once the program that made it has changed.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import forward
import run
from tables import Result, report

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
PEERS = dict.fromkeys(run.POSTERIORS, run.PEERS) | dict.fromkeys(
    forward.WORKLOADS, forward.PEERS
)


@dataclass(frozen=True)
class Job:
    model: str
    peer: str
    seed: int


def choose(specs: list[str], allowed: list[str] | None) -> dict[str, list[str]]:
    """The peers of each model, from specs such as `radon` and `garch:stan,numpyro`."""
    known = sorted({peer for peers in PEERS.values() for peer in peers})
    if unknown := set(allowed or ()) - {"none", *known}:
        raise ValueError(f"there is no peer {min(unknown)}; there are {', '.join(known)}")
    chosen = {}
    for spec in specs or PEERS:
        model, _, listed = spec.partition(":")
        if model not in PEERS:
            raise ValueError(f"there is no model {model}; there are {', '.join(PEERS)}")
        peers = listed.split(",") if listed else PEERS[model]
        if not set(peers) <= set(PEERS[model]):
            raise ValueError(f"the peers for {model} are {', '.join(PEERS[model])}")
        chosen[model] = [peer for peer in peers if allowed is None or peer in allowed]
    return chosen


def cargo_environment() -> dict[str, str]:
    """Conda's compiler variables would make Cargo rebuild, with other flags."""
    unwanted = ("CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "LDFLAGS")
    return {name: value for name, value in os.environ.items() if name not in unwanted}


def build(features: str = "") -> Path:
    """Build `ppl-bench` with the default release flags, and return its path."""
    command = ["cargo", "build", "--release", "-p", "ppl-benchmarks"]
    command += ["--features", features, "--message-format=json-render-diagnostics"]
    environment = cargo_environment()
    output = subprocess.check_output(command, cwd=CHECKOUT, env=environment, text=True)
    executables = [json.loads(line).get("executable") for line in output.splitlines()]
    return Path(next(filter(None, executables)))


def digest(paths: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


class Runner:
    def __init__(self, args: argparse.Namespace, program: Path) -> None:
        self._args = args
        self._program = program
        self._folder: Path = args.cache / "results"
        self._folder.mkdir(parents=True, exist_ok=True)
        drivers = {HERE / "card.py", HERE / "compare.py", HERE / "tables.py"}
        sources = {*HERE.glob("*.py"), *HERE.glob("*.yml"), *HERE.glob("stan/*")}
        self._theirs = digest(sorted(sources - drivers))
        self._ours = digest([program])

    def result(self, job: Job) -> Result | None:
        """The saved result, or else a new one. A failure is shown, and gives `None`."""
        version = self._ours if job.peer == "ppl" else self._theirs
        path = self._folder / f"{job.model}-{job.peer}-{job.seed}-{version}.json"
        if self._args.fresh or not path.exists():
            print(f"{job.model}: {job.peer}, seed {job.seed}", file=sys.stderr)
            done = subprocess.run(
                self._command(job),
                capture_output=True,
                text=True,
                env=os.environ | {"PPL_BENCH": str(self._program)},
                check=False,
            )
            if done.returncode != 0:
                print(f"{job} failed:\n{done.stderr}", file=sys.stderr)
                return None
            unfinished = path.with_suffix(".part")
            unfinished.write_text(done.stdout.splitlines()[-1])
            unfinished.replace(path)
        result: Result = json.loads(path.read_text())
        return result

    def _command(self, job: Job) -> list[str]:
        seed = ["--seed", str(job.seed)]
        common = ["--peer", job.peer, "--cache", str(self._args.cache), *seed]
        if job.model in forward.WORKLOADS:
            if job.peer == "ppl":
                return [str(self._program), "forward", job.model, "--json", *seed]
            script = str(HERE / "forward.py")
            return [sys.executable, script, "--workload", job.model, *common]
        name = run.POSTERIORS[job.model]
        command = [sys.executable, str(HERE / "run.py"), "--posterior", name, *common]
        command += ["--posteriordb", str(self._args.posteriordb)]
        reference = HERE.parent / "references" / f"{name}.json"
        return command + (["--reference", str(reference)] if reference.exists() else [])


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL[:PEER,..]", help=", ".join(PEERS))
    add("--peers", type=lambda text: text.split(","), help="only these, or `none`")
    add("--seeds", type=int, default=3, help="how many runs each median is over")
    add("--posteriordb", type=Path, default=os.environ.get("POSTERIORDB"))
    add("--cache", type=Path, default=CHECKOUT / "target" / "peers")
    add("--program", type=Path, help="a built ppl-bench (default: build it)")
    add("--fresh", action="store_true", help="measure again what is saved")
    return parser


def main() -> None:
    options = parser()
    args = options.parse_args()
    try:
        chosen = choose(args.models, args.peers)
    except ValueError as error:
        options.error(str(error))
    if args.seeds < 1:
        options.error("--seeds must be at least 1")
    if not args.posteriordb and chosen.keys() & run.POSTERIORS.keys():
        options.error("set POSTERIORDB or --posteriordb to a posteriordb checkout")

    runner = Runner(args, args.program.resolve() if args.program else build())
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    results: dict[str, dict[str, list[Result]]] = {model: {} for model in chosen}
    failed = []
    # Seeds are outermost, so that a slow spell of the machine touches all alike.
    for seed in range(1, args.seeds + 1):
        for model, peers in chosen.items():
            for job in (Job(model, peer, seed) for peer in ("ppl", *peers)):
                if result := runner.result(job):
                    results[model].setdefault(job.peer, []).append(result)
                else:
                    failed.append(f"{job.model} with {job.peer}, seed {job.seed}")
    print(report(results))
    if failed:
        sys.exit(f"These runs failed, and are not in the tables: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
