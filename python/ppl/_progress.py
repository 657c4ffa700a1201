"""One line of progress, in a terminal or a notebook."""

import sys
from typing import Any, Self

from tqdm import tqdm

REFRESH_SECONDS = 0.1
_DELAY_SECONDS = 0.5


class Progress:
    """It is plain text, so a notebook needs no widgets. Logs get nothing."""

    def __init__(self, title: str, unit: str, total: int | None = None) -> None:
        self._options: dict[str, Any] = {"desc": title, "unit": f" {unit}"}
        if total is None:
            self._options["bar_format"] = "{desc}: {n}{unit} [{elapsed}]"
        self._total = total
        self._bar: Any = None

    def show(self, done: int, total: int | None = None, note: str = "") -> None:
        if self._bar is None:
            if not (sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
                return
            self._bar = tqdm(
                leave=False, delay=_DELAY_SECONDS, miniters=0, **self._options
            )
        self._bar.total = total or self._total
        self._bar.set_postfix_str(note, refresh=False)
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
