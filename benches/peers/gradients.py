"""Times a gradient as `ppl-bench gradient` does: at the same point, by the same rule."""

import ctypes
import hashlib
import json
import os
import subprocess
from pathlib import Path

import numpy as np

from common import Batch, timed

BATCH_SECONDS = 0.02
BATCHES = 27


def point(dimensions: int, model: str = "") -> np.ndarray:
    """A solver's work depends on the point, so such a model has one of its own."""
    listed = json.loads((Path(__file__).parents[1] / "timing-points.json").read_text())
    return np.array(listed.get(model, 0.3 * np.sin(np.arange(1, dimensions + 1))))


def require_finite(*values: np.ndarray) -> None:
    # An invalid point could take a short cut.
    if not all(np.isfinite(x).all() for x in values):
        raise RuntimeError("the density is not finite at the point where it is timed")


def fastest(batch: Batch) -> float:
    """The CPU seconds of one gradient, in the fastest of several batches."""
    batch(1)
    count = 1
    while batch(count) < BATCH_SECONDS:
        count *= 2
    return min(batch(count) for _ in range(BATCHES)) / count


def _loops(cache: Path) -> ctypes.CDLL:
    source = Path(__file__).parent / "native" / "repeat.c"
    library = cache / f"repeat-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}.so"
    if not library.exists():
        unfinished = library.with_suffix(f".{os.getpid()}")
        compiler = [os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC"]
        subprocess.run([*compiler, source, "-o", unfinished], check=True)
        unfinished.replace(library)
    return ctypes.CDLL(str(library))


def native_batch(
    loop: str, function: int, context: int, dimensions: int, cache: Path, model: str = ""
) -> Batch:
    """Calls the C function at an address from a loop of `native/repeat.c`."""
    repeat = getattr(_loops(cache), loop)
    repeat.argtypes = [ctypes.c_long] * 2 + [ctypes.c_void_p] * 5
    arrays = point(dimensions, model), np.zeros(1), np.zeros(dimensions)

    def batch(count: int) -> float:
        addresses = [array.ctypes.data for array in arrays]
        with timed() as timing:
            failed = repeat(count, dimensions, function, context, *addresses)
        if failed:
            raise RuntimeError("the density fails at the point where it is timed")
        require_finite(*arrays)
        return timing.cpu

    return batch
