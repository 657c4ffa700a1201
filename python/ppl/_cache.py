"""The folder of built libraries, and the copy of ppl's crates that they come from."""

import hashlib
import json
import os
import re
import sysconfig
import tempfile
from functools import cache
from pathlib import Path

import platformdirs

# Hidden, or Cargo would find each crate twice in a git dependency on the repository.
_CRATES = Path(__file__).parent / ".rust"
# Cargo refuses a manifest that lists tests whose files are not there.
_OTHER_TARGETS = re.compile(rb"^\[\[(?:test|example|bench)\]\].*\n(?:[^\[\n].*\n)*", re.M)


def root() -> Path:
    chosen = os.environ.get("PPL_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("ppl")


def library_path(key: str) -> Path:
    return root() / "libraries" / f"{key}.so"


def put(path: Path, content: bytes) -> None:
    """No other process ever sees part of the file, even after a crash."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


@cache
def _crate_files() -> dict[str, bytes]:
    """Read once, so that a key and its build agree even if ppl is upgraded meanwhile."""
    files = [_CRATES / "Cargo.toml", _CRATES / "Cargo.lock"]
    for crate in _CRATES.glob("ppl-*"):
        files += [crate / "Cargo.toml", *crate.glob("build.rs")]
    names = [str(file) for file in files]
    for folder in [_CRATES / "src", *_CRATES.glob("*/src"), *_CRATES.glob("*/library")]:
        for parent, _, children in os.walk(folder):
            names += [f"{parent}/{child}" for child in children]
    start = len(str(_CRATES)) + 1
    contents = {name[start:]: Path(name).read_bytes() for name in sorted(names)}
    contents["Cargo.toml"] = _OTHER_TARGETS.sub(b"", contents["Cargo.toml"])
    return contents


@cache
def _crates_digest() -> str:
    digest = hashlib.sha256()
    for name, content in _crate_files().items():
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()


def key(*inputs: str) -> str:
    described = json.dumps([_crates_digest(), sysconfig.get_platform(), *inputs])
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def copy_crates(folder: Path) -> None:
    """Cargo goes by the times of files, which installers set as they like. Here only
    those whose content has changed are new.
    """
    files = _crate_files()
    for held in folder.rglob("*"):
        if held.is_file() and held.relative_to(folder).as_posix() not in files:
            held.unlink()
    for name, content in files.items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
