"""Generate the oracle's second table (see ../README.md)."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections import Counter
from pathlib import Path

import mpmath
import scipy

import generate as core

from . import continuous, counts, matrices, mixtures, wiener
from .family import describe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True, help="0 gives round extreme points")
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    options = parser.parse_args()

    pm = core.load_pymc()
    warnings.simplefilter("ignore", RuntimeWarning)  # The peers overflow at extreme points.
    corners = core.Corners(options.seed)
    modules = (continuous, wiener, counts, matrices, mixtures)
    families = [family for module in modules for family in module.families(corners)]
    tally: Counter[str] = Counter()
    entries = [describe(family, options.seed, 6, tally) for family in families]
    versions = {module.__name__: module.__version__ for module in (mpmath, scipy, pm)}
    header = {"format": 1, "seed": options.seed, "versions": versions, "rtol": core.RTOL}
    options.out.write_text(core.render(header, entries), encoding="utf-8")
    tags = Counter(case["tag"] for entry in entries for case in entry["cases"])
    print(f"cases: {dict(tags)}\ncross-checks passed: {dict(tally)}", file=sys.stderr)


if __name__ == "__main__":
    main()
