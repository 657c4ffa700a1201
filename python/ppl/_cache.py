"""The folder of built libraries."""

import hashlib
import json
import os
import sysconfig
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from . import _crates

_KEPT_SECONDS = 30 * 24 * 3600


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


def holds(library: Path) -> bool:
    """Also notes that it is still in use."""
    # The cache may be another user's, or read-only.
    with suppress(OSError):
        os.utime(library)
    return library.exists()


def remove_unused() -> None:
    """Each edit of a model leaves several megabytes behind."""
    for library in library_path("").parent.glob("*.so"):
        # Another process may have removed it, or on Windows have it loaded.
        with suppress(OSError):
            if library.stat().st_mtime < time.time() - _KEPT_SECONDS:
                library.unlink()


@cache
def crates_digest() -> str:
    digest = hashlib.sha256()
    for name, content in _crates.files().items():
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()


def key(*inputs: str) -> str:
    described = json.dumps([crates_digest(), sysconfig.get_platform(), *inputs])
    return hashlib.sha256(described.encode()).hexdigest()[:32]
