"""A model's text, and where the user wrote it."""

import ast
import linecache
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import CompileError, user_frame

_NAME = r"[^\W\d]\w*"
_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"', re.DOTALL)
_LIBRARY = Path("src", "lib.rs")
_PRELUDE = "#![allow(unused)]\nuse ppl::prelude::*;\n"


@dataclass(frozen=True)
class Source:
    text: str
    filename: str
    first_line: int = 1

    @classmethod
    def of_caller(cls, text: str) -> "Source":
        """Finds the literal that holds the text in the calling file or cell."""
        frame, _ = user_frame()
        if frame is not None:
            filename, call_line = frame.f_code.co_filename, frame.f_lineno
            try:
                module = ast.parse("".join(linecache.getlines(filename)))
            except (SyntaxError, ValueError):
                module = ast.parse("")
            literals = [
                node
                for node in ast.walk(module)
                if isinstance(node, ast.Constant) and node.value == text
            ]
            if literals:
                nearest = min(literals, key=lambda node: abs(node.lineno - call_line))
                spanned = (nearest.end_lineno or 0) - nearest.lineno
                # An opening backslash takes a line, and an escaped `\n` takes none.
                if (skipped := spanned - text.count("\n")) in (0, 1):
                    return cls(text, filename, nearest.lineno + skipped)
        return cls(text, "<model>")

    @property
    def _code(self) -> str:
        return _NOT_CODE.sub(" ", self.text)

    def choose_model(self, name: str | None) -> str:
        """Only a name that is found in the text is ever written into a crate."""
        names = re.findall(rf"\bmodel\s+({_NAME})\s*[<(]", self._code)
        if name in names:
            return str(name)
        if name is None and len(names) == 1:
            return str(names[0])
        if not names:
            fault = "has no model, such as `model Line(x: [f64; 3]) { .. }`"
            fault += "" if "{" in self.text else "; `ppl.load` takes a file's path"
        elif name is None:
            fault = f"has the models {', '.join(names)}: choose one with `name=`"
        else:
            fault = f"has no model {name!r}; it has {', '.join(names)}"
        raise CompileError(f"the text from {self.filename} {fault}", self.filename)

    def _wrapping(self) -> tuple[str, str]:
        if re.search(r"\bmodel\s*!\s*[{(\[]", self._code):
            return _PRELUDE, "\n"
        return _PRELUDE + "model! {\n", "\n}\n"

    def to_rust(self) -> str:
        before, after = self._wrapping()
        return before + self.text + after

    def explain(self, diagnostics: list[dict[str, Any]]) -> CompileError:
        """Rewrites the compiler's errors in terms of the user's own file."""
        lines, offset = self.text.split("\n"), self._wrapping()[0].count("\n")
        shown: list[tuple[list[str], int | None]] = []
        for diagnostic in diagnostics:
            parts, first = [], None
            for note in [diagnostic, *diagnostic["children"]]:
                parts.append(f"{note['level']}: {note['message']}")
                for span in sorted(note["spans"], key=lambda own: not own["is_primary"]):
                    at = span["line_start"] - offset - 1
                    if Path(span["file_name"]) == _LIBRARY and 0 <= at < len(lines):
                        first = first or self.first_line + at
                        parts.append(self._excerpt(lines[at], at, span))
            shown.append((parts, first))
        # An error with no place in the text mostly follows from one that has.
        shown = [error for error in shown if error[1]] or shown
        message = "\n\n".join("\n".join(parts) for parts, _ in shown)
        return CompileError(message, self.filename, shown[0][1])

    def _excerpt(self, line: str, at: int, span: dict[str, Any]) -> str:
        start = span["column_start"] - 1
        is_one_line = span["line_end"] == span["line_start"]
        end = span["column_end"] - 1 if is_one_line else len(line)
        marks = re.sub(r"[^\t]", " ", line[:start]) + "^" * max(end - start, 1)
        place = f'  File "{self.filename}", line {self.first_line + at}'
        return f"{place}\n    {line}\n    {marks} {span['label'] or ''}".rstrip()
