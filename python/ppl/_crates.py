"""The source of ppl's Rust crates, which a wheel carries and a checkout has above it."""

import os
import re
from functools import cache
from pathlib import Path

CARRIED = Path(__file__).parent / "rust"
# Cargo refuses a manifest that lists tests whose files are not there.
_OTHER_TARGETS = re.compile(rb"^\[\[(?:test|example|bench)\]\].*\n(?:[^\[\n].*\n)*", re.M)


def paths() -> dict[str, Path]:
    """Each file that a build reads, by its name within the workspace."""
    root = CARRIED if CARRIED.exists() else Path(__file__).parents[2]
    found = [root / "Cargo.toml", root / "Cargo.lock"]
    for crate in [root, *root.glob("ppl-*")]:
        found += [crate / "Cargo.toml", *crate.glob("build.rs")]
        for parent, _, children in [*os.walk(crate / "src"), *os.walk(crate / "library")]:
            found += [Path(parent, child) for child in children]
    start = len(root.as_posix()) + 1
    return dict(sorted((path.as_posix()[start:], path) for path in found))


@cache
def files() -> dict[str, bytes]:
    """Read once, so that a key and its build agree even if ppl is upgraded meanwhile."""
    contents = {name: path.read_bytes() for name, path in paths().items()}
    contents["Cargo.toml"] = _OTHER_TARGETS.sub(b"", contents["Cargo.toml"])
    return contents


def copy_to(folder: Path) -> None:
    """Cargo goes by the times of files, which installers set as they like. Here only
    those whose content has changed are new.
    """
    for held in folder.rglob("*"):
        if held.is_file() and held.relative_to(folder).as_posix() not in files():
            held.unlink()
    for name, content in files().items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
