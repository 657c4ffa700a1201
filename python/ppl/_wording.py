"""The library gives advice in Rust's spelling, and this puts it in Python's."""

import re

# They are methods in both languages. The other methods in a message are options.
_OF_DATA = (
    "categorical|dates|days_since|dim|drop_missing|dummies|join|labels|matrix|one_based"
    "|pivot|rename|without|dt"
)
_ARGUMENT = r"((?:[^()]|\(\))*)"
_REWRITES = [
    (r"\(true\)", "(True)"),
    (r"\(false\)", "(False)"),
    (r"(?<=.)\.run\(\)|(?<=\))\?|(?<=\()&", ""),
    (r"^fit\.extend\((.*)\)$", r"fit.update(\1.children)"),
    (r"\.dates_as\(", ".dates("),
    (r"\.(ignore_potentials|skip_draws|summarise)\(\)", r".\1(True)"),
    (rf"^Data::reader\(\)\.(\w+)\({_ARGUMENT}\)$", r"ppl.Data.read(.., \1=\2)"),
    (rf"^(\w+)::new\(\)\.(\w+)\({_ARGUMENT}\)$", r"ppl.\1(\2=\3)"),
    (rf"^(model\.\w+\(fit)\)\.(\w+)\({_ARGUMENT}\)$", r"\1, \2=\3)"),
    (rf"^\.(?!(?:{_OF_DATA}|run|at)\b)(\w+)\({_ARGUMENT}\)$", r"\1=\2"),
    (rf"^(\.(?!dt)(?:{_OF_DATA})\(.*)", r"ppl.Data(..)\1"),
    (r"^Data::", "ppl.Data."),
]


def in_python(message: str) -> str:
    def rewrite(quoted: re.Match[str]) -> str:
        code = quoted[1]
        for pattern, replacement in _REWRITES:
            code = re.sub(pattern, replacement, code)
        return f"`{code}`"

    return re.sub(r"`([^`\n]*)`", rewrite, message).replace(" on the `Data`", "")
