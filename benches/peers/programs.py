"""The peers, their programs, and what a result depends on. Imports none of them."""

import ast
import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import version as installed
from pathlib import Path

from catalogue import POSTERIORS
from common import Data

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Peer:
    module: str
    """The one that runs it."""
    models: str
    """The folder of its programs."""
    packages: tuple[str, ...]
    sampler: str
    """Peers with the same sampler take about the same steps to the same ESS."""
    gradient: str
    """The peer whose gradient it uses."""


_PYMC = ("nutpie", "pymc", "pytensor", "numba")
PEERS = {
    "stan": Peer("peer_stan", "stan", ("cmdstan",), "stan", "stan"),
    "stanli": Peer("peer_stanli", "stan", ("stanli",), "stan", "stanli"),
    "nutpie": Peer("peer_nutpie", "pymc_models", _PYMC, "nutpie", "nutpie"),
    "nutpie-lowrank": Peer("peer_nutpie", "pymc_models", _PYMC, "low rank", "nutpie"),
    "numpyro": Peer(
        "peer_numpyro", "numpyro_models", ("numpyro", "jax", "jaxlib"), "stan", "numpyro"
    ),
}


def stan_file(model: str) -> Path:
    return HERE / "stan" / f"{model}.stan"


def model_function(folder: str, model: str) -> Callable[[Data], None]:
    function: Callable[[Data], None] = getattr(
        import_module(f"{folder}.{POSTERIORS[model].group}"), model
    )
    return function


@cache
def _statements(path: Path) -> list[ast.stmt]:
    return ast.parse(path.read_text()).body if path.exists() else []


def code(path: Path, model: str = "") -> str:
    """A Python file without its comments, or the functions of other models."""
    others = POSTERIORS.keys() - {model}
    kept = (s for s in _statements(path) if getattr(s, "name", None) not in others)
    return "\n".join(map(ast.unparse, kept))


def program(peer: str, model: str) -> str | None:
    """The text of a peer's program for a model, if it has one."""
    if PEERS[peer].models == "stan":
        return stan_file(model).read_text()
    folder = HERE / PEERS[peer].models
    text = code(folder / f"{POSTERIORS[model].group}.py", model)
    return text + code(folder / "terms.py") if f"def {model}(" in text else None


def peers_of(model: str) -> list[str]:
    return [peer for peer in PEERS if program(peer, model)]


@cache
def _version(package: str) -> str:
    if package != "cmdstan":
        return installed(package)
    makefile = (Path(os.environ["CMDSTAN"]) / "makefile").read_text()
    return str(re.findall(r"CMDSTAN_VERSION := (\S+)", makefile)[0])


def versions(packages: tuple[str, ...]) -> str:
    return ", ".join(f"{package} {_version(package)}" for package in packages)


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]
