"""Markdown tables."""

import math
from collections.abc import Iterable


def figure(value: float) -> str:
    """Three significant digits, or a whole number if it has more."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def table(head: str, rows: Iterable[list[str]]) -> str:
    lines = [head, " | ".join(["---"] + ["---:"] * head.count("|"))]
    return "\n".join(f"| {line} |" for line in [*lines, *map(" | ".join, rows)])
