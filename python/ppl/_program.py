"""A model's libraries, each of which is built when a request first needs it."""

import sysconfig
from pathlib import Path
from typing import Any, Literal, TypeAlias

from . import _cache
from ._build import build
from ._library import Library, open_library
from ._source import Source

# The parts of a `Table` in ppl-ffi. Sampling waits for the kernels of no other.
Part: TypeAlias = Literal["fitting", "predicting", "exploring"]

_latest: list[Library] = []


class Program:
    """A pickle carries the libraries so far, so that its reader needs no Rust."""

    def __init__(self, source: Source, name: str) -> None:
        self.source, self.name = source, name
        self._paths: dict[tuple[Part, frozenset[str]], Path] = {}

    def library(self, part: Part, features: frozenset[str] = frozenset()) -> Library:
        if (part, features) not in self._paths:
            self._paths[part, features] = build(self.source, self.name, part, features)
        library = open_library(self._paths[part, features])
        _latest[:] = [library]
        return library

    def only(self, part: Part, features: frozenset[str]) -> "Program":
        """The same with that one library, which makes for a smaller pickle."""
        program = Program(self.source, self.name)
        program._paths[part, features] = self.library(part, features).path
        return program

    def __getstate__(self) -> tuple[Any, ...]:
        built = [(own, path) for own, path in self._paths.items() if path.exists()]
        carried = [(own, path.stem, path.read_bytes()) for own, path in built]
        return self.source, self.name, sysconfig.get_platform(), carried

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.source, self.name, platform, carried = state
        self._paths = {}
        for own, key, content in carried if platform == sysconfig.get_platform() else []:
            self._paths[own] = _cache.library_path(key)
            if not self._paths[own].exists():
                _cache.put(self._paths[own], content)


def any_library() -> Library:
    """Every library can do what needs only a trace."""
    if not _latest:
        blank = Source("model Blank() { x ~ Normal(0.0, 1.0); }", "<model>")
        return Program(blank, "Blank").library("fitting")
    return _latest[0]
