"""The fixture, open in rust-analyzer, and what a user can ask of a word in it."""

import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlparse

from server import Server

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]
CRATE = REPOSITORY / "target" / "editor"
MANIFEST = """\
[package]
name = "fixture"
version = "0.0.0"
edition = "2024"

[dependencies]
ppl = { path = "../..", default-features = false }

[profile.dev]
debug = false

[workspace]
"""
OPTIONS = {
    "checkOnSave": False,
    "cachePriming": {"enable": False},
    "diagnostics": {"experimental": {"enable": True}},
    "numThreads": 1,
}
COMMENT_OR_NAME = re.compile(r"//.*|((?:r#)?\b[A-Za-z_]\w*(?:/\*\d\*/)?)")


class Place(NamedTuple):
    file: Path
    line: int
    column: int

    def __repr__(self) -> str:
        return f"{self.file.name}:{self.line + 1}:{self.column + 1}"

    def line_on_disk(self) -> str:
        return self.file.read_text().splitlines()[self.line]


def place_of(uri: str, span: dict[str, Any]) -> Place:
    file = Path(unquote(urlparse(uri).path))
    return Place(file, span["start"]["line"], span["start"]["character"])


def make_crate() -> None:
    shutil.rmtree(CRATE / "src", ignore_errors=True)
    shutil.copytree(HERE / "fixture", CRATE / "src")
    shutil.copy(REPOSITORY / "Cargo.lock", CRATE)
    (CRATE / "Cargo.toml").write_text(MANIFEST)


class Editor:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.saved = {file: file.read_text() for file in sorted(CRATE.glob("src/*.rs"))}
        self.texts = dict(self.saved)
        for file, text in self.texts.items():
            server.open(file, text)

    def edit(self, old: str, new: str) -> None:
        """Makes this the only change since the files were saved."""
        assert sum(text.count(old) for text in self.saved.values()) == 1, old
        for file, saved in self.saved.items():
            if (text := saved.replace(old, new)) != self.texts[file]:
                self.texts[file] = text
                self.server.change(file, text)

    def places(self, name: str) -> list[Place]:
        found = [
            Place(file, number, match.start())
            for file, text in self.texts.items()
            for number, line in enumerate(text.splitlines())
            for match in COMMENT_OR_NAME.finditer(line)
            if match[1] == name
        ]
        assert found, name
        return found

    def hover(self, place: Place) -> str:
        reply = self._ask("hover", place)
        return str(reply["contents"]["value"]) if reply else ""

    def definitions(self, place: Place) -> list[Place]:
        reply = self._ask("definition", place) or []
        return [place_of(target["uri"], target["range"]) for target in reply]

    def renamed(self, place: Place) -> list[Place]:
        """Where a rename would write."""
        self._ask("prepareRename", place)
        changes = self._ask("rename", place, newName="renamed")["documentChanges"]
        edits = [
            (change["textDocument"]["uri"], edit)
            for change in changes
            for edit in change["edits"]
        ]
        assert all(edit["newText"] == "renamed" for _, edit in edits), edits
        return sorted(place_of(uri, edit["range"]) for uri, edit in edits)

    def diagnostics(self) -> list[str]:
        found = []
        for file in self.texts:
            document = {"textDocument": {"uri": file.as_uri()}}
            for item in self.server.request("textDocument/diagnostic", document)[
                "items"
            ]:
                place = place_of(file.as_uri(), item["range"])
                found.append(f"{place}: {item['message']}")
        return found

    def _ask(self, method: str, place: Place, **more: str) -> Any:
        position = {"line": place.line, "character": place.column}
        params = {"textDocument": {"uri": place.file.as_uri()}, "position": position}
        return self.server.request(f"textDocument/{method}", params | more)
