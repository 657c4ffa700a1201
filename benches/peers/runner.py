"""Makes each measurement in a process of its own, and keeps the results."""

import hashlib
import json
import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from catalogue import POSTERIORS
from common import OVER_CAP
from forward import WORKLOADS
from programs import HERE, PEERS, code, digest, program, versions
from results import Result


class RunError(Exception):
    """A measurement failed. Failures are not saved."""


@dataclass(frozen=True)
class Job:
    model: str
    system: str
    seed: int | None = None
    """None for the time of a gradient."""

    def __str__(self) -> str:
        what = "gradient" if self.seed is None else f"seed {self.seed}"
        return f"{self.model}: {self.system}, {what}"


def processor() -> str:
    """With its family and model, since virtual machines give many one name."""
    info = Path("/proc/cpuinfo")
    pattern = r"^(?:cpu family|model|model name)\s*: (.*)"
    found = re.findall(pattern, info.read_text(), re.MULTILINE) if info.exists() else []
    if len(found) < 3:
        return platform.processor() or platform.machine()
    return f"{found[2]} (family {found[0]}, model {found[1]})"


@dataclass(frozen=True)
class Runner:
    ppl: Path | None
    posteriordb: Path | None
    cache: Path
    cap: float
    fresh: bool
    saved_only: bool

    def result(self, job: Job) -> Result | None:
        """The saved result, or else a new one; `{"over_cap": seconds}` if it was stopped.

        `None` if it is not saved and nothing may be run.
        """
        key = digest(processor(), *self._inputs(job))
        name = f"{job.model}-{job.system}-{job.seed or 'gradient'}-{key}.json"
        path = self.cache / "results" / name
        if path.exists() and not self.fresh:
            saved: Result = json.loads(path.read_text())
            if self.saved_only or saved.get("over_cap", self.cap) >= self.cap:
                return saved
        if self.saved_only:
            return None
        result = self._measure(job)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        unfinished.write_text(json.dumps(result))
        unfinished.replace(path)
        return result

    @cached_property
    def _ppl_digest(self) -> str:
        assert self.ppl
        return hashlib.sha256(self.ppl.read_bytes()).hexdigest()

    def _inputs(self, job: Job) -> list[str]:
        """What a result depends on. Editing one model leaves the others' results."""
        if job.model in WORKLOADS:
            if job.system == "ppl":
                return [self._ppl_digest]
            peer = PEERS["numpyro" if job.system == "numpyro" else "nutpie"]
            sources = map(code, sorted(HERE.glob("forward*.py")))
            return [versions((*peer.packages, "jax")), *sources]
        if job.system == "ppl":
            return [self._ppl_digest, code(HERE / "peer_ppl.py")]
        peer = PEERS[job.system]
        return [
            versions(peer.packages),
            program(job.system, job.model) or "",
            code(HERE / "designs.py", job.model),
            code(HERE / f"{peer.module}.py"),
            " ".join(POSTERIORS[job.model].reported),
        ]

    def _measure(self, job: Job) -> Result:
        sys.stderr.write(f"{job}\n")
        done = subprocess.run(
            self._command(job),
            capture_output=True,
            text=True,
            env=os.environ | {"PPL_BENCH": str(self.ppl)},
            check=False,
        )
        if done.returncode == OVER_CAP:
            return {"over_cap": self.cap}
        if done.returncode != 0:
            sys.stderr.write(f"{job} failed:\n{done.stderr}\n")
            raise RunError(str(job))
        result: Result = json.loads(done.stdout.splitlines()[-1])
        return result

    def _command(self, job: Job) -> list[str]:
        seed = ["--seed", str(job.seed)]
        common = ["--peer", job.system, "--cache", str(self.cache)]
        if job.model in WORKLOADS:
            if job.system == "ppl":
                return [str(self.ppl), "forward", job.model, "--json", *seed]
            script = str(HERE / "forward.py")
            return [sys.executable, script, "--workload", job.model, *common, *seed]
        command = [sys.executable, str(HERE / "run.py"), "--posterior", job.model]
        command += [*common, "--posteriordb", str(self.posteriordb)]
        if job.seed is None:
            return [*command, "--gradient"]
        return [*command, *seed, "--cap", str(self.cap)]
