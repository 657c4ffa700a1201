"""Puts the Rust crates into a wheel or a source archive."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Crates(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Importing the package would need its dependencies.
        crates = runpy.run_path(str(Path(self.root, "ppl", "_crates.py")))
        if version != "editable" and not crates["CARRIED"].exists():
            for name, path in crates["paths"]().items():
                build_data["force_include"][str(path)] = f"ppl/rust/{name}"
