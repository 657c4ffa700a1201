"""Checks hover, go-to-definition, rename and diagnostics in real rust-analyzer."""

import argparse
import sys
import time
from collections.abc import Iterator

from editor import CRATE, OPTIONS, Editor, make_crate
from server import Refused, Server

# Each name of the fixture, and what its hover must say.
NAMES = {
    # The header.
    "Drift": ["A regression with a drift."],
    "T": ["Dimension"],
    "J": ["Dimension"],
    "N": ["Dimension"],
    "x": ["Data: `[f64; T]`", "Metres above the sea."],
    "group": ["Data: `[Idx<J>; T]`"],
    "target/*1*/": ["Data: `[f64; J - 1]`"],
    "y": ["Observed data: `[Option<f64>; T]`", "y ~ Normal(mu, tau);"],
    "Y": ["Observed data: `f64`"],
    # Variables, which the fixture's Rust reads too.
    "beta": ["Latent: `f64`"],
    "tau": ["Latent: `f64`", "The noise of one reading.", "tau ~ Rayleigh(1.0);"],
    "tau/*1*/": ["Latent: `f64`", "tau ~ Normal(gen, 1.0);"],
    "alpha": ["Latent: `[f64; J]`"],
    "level": ["Latent: `[f64; T]`", "level[t] ~ Normal(level[t - 1], 0.1);"],
    "r#type": ["Latent: `i64`"],
    "mu": ["Deterministic: `[f64; T]`"],
    "low": ["Deterministic: `f64`"],
    "high": ["Deterministic: `f64`"],
    "half": ["Latent: `f64`"],
    # Locals.
    "shift/*1*/": ["Local: `[f64; T]`"],
    "shift/*2*/": ["Local: `f64`"],
    "shift/*3*/": ["Local: `bool`"],
    "total": ["Local: `f64`"],
    "exp/*1*/": ["Local: `f64`"],
    "decay": ["Local: `f64`"],
    "t/*1*/": ["Loop variable"],
    "t/*2*/": ["Loop variable: `Idx<T>`"],
    "t/*3*/": ["Parameter of a closure: `f64`"],
    "y/*1*/": ["Parameter of a closure: `f64`"],
    "j": ["Parameter of a closure: `i64`"],
    # Functions and distributions.
    "hill": ["hill(dose: f64) -> f64"],
    "rust_hill": ["fn rust_hill(at: f64)"],
    "PRIOR_SCALE": ["5"],
    "standardise": ["fn standardise(x: [f64; N]) -> [f64; N]", "Centres and scales."],
    "N/*1*/": ["Dimension"],
    "x/*1*/": ["Parameter: `[f64; N]`"],
    "RATE/*1*/": ["Parameter: `f64`"],
    "centre": ["Local: `f64`"],
    "scale/*1*/": ["Local: `f64`"],
    "Rayleigh": ["Rayleigh(scale: f64)", "Distribution", "The length of a normal"],
    "scale/*2*/": ["Parameter: `f64`"],
    "square": ["Local: `f64`"],
    "x/*2*/": ["Value of the distribution: `f64`"],
    "x/*3*/": ["Value of the distribution: `f64`"],
    # Submodels and libraries.
    "Walk": ["submodel Walk(prior: Distribution) -> [f64; S]"],
    "prior": ["Parameter: `Distribution`"],
    "trend": ["Value of a submodel: `[f64; T]`"],
    "stride": ["stride ~ prior;"],
    "steps": ["`[f64; S]`"],
    "parts": ["Parts that models share."],
    "base": ["The library `super::parts`."],
    "saturate": ["saturate(amount: f64, half: f64) -> f64", "Rises from 0 to 1."],
    "half/*1*/": ["Parameter: `f64`"],
    "FLOOR": ["0.01"],
    "Pooled": ["submodel Pooled(size: f64) -> [f64; G]", "Effects that share a scale."],
    "Spread": ["Submodel"],
    "effect": ["Value of a submodel: `[f64; K]`"],
    "unit": ["Latent: `[f64; G]`"],
    "spread": ["Value of a submodel: `f64`"],
    "raw": ["Latent: `f64`", "On the log scale."],
    "once": ["Value of a submodel: `[f64; H]`"],
}

BUILT_INS = {
    "Normal": ["Normal(mu: f64, sigma: f64)", "standard deviation `sigma`"],
    "Categorical": ["distribution Categorical(p: [f64; K]) -> Idx<K>"],
    "exp": ["exp(x: f64) -> f64", "e to the power"],
    "sd": ["sd(x: [f64; N]) -> f64", "sample standard deviation"],
    "sum": ["sums over a range"],
    "ode": ["differential equation"],
    "logp": ["The log density"],
    "is_some": ["Whether the data has"],
    "Idx": ["An index into the axis"],
}

# What the fixture may look like while someone types, and the names that must still work.
LAST = "y ~ Normal(mu, tau);"
MISTAKES = [
    (LAST, "y ~ Normal(mu, tau * );", ["tau", "mu", "y"]),
    (LAST, "y ~ Normal(mu, tau + misspelt);", ["tau", "level"]),
    (LAST, "y ~ Normal(mu + alpha, tau);", ["alpha", "shift/*2*/"]),
    ("let mut total = 0.0;", "let mut total = tau.", ["total", "tau", "t/*2*/"]),
    ("PRIOR_SCALE);", "PRIOR_SCALE)", ["beta", "tau"]),
    ("group: [Idx<J>; T],", "group: [Idx<J>; T]", ["group", "T", "mu"]),
    ("/// A regression", "fn\n/// A regression", ["tau", "standardise"]),
    ("amount + half/*1*/ +", "amount + half/*1*/ + +", ["saturate", "half", "raw"]),
]


def faults_of_name(editor: Editor, name: str, says: list[str]) -> Iterator[str]:
    places = editor.places(name)
    definitions = editor.definitions(places[0])
    if len(definitions) != 1 or definitions[0] not in places:
        yield f"`{name}` is defined at {definitions}"
    for place in places:
        hover = editor.hover(place)
        if not hover or not all(words in hover for words in says):
            yield f"the hover of `{name}` at {place} is {hover!r}"
        if (found := editor.definitions(place)) != definitions:
            yield f"`{name}` at {place} leads to {found}"
    for place in {places[0], places[-1], *definitions[:1]}:
        try:
            if (renamed := editor.renamed(place)) != places:
                yield f"renaming `{name}` at {place} changes {renamed}, not {places}"
        except Refused as error:
            yield f"renaming `{name}` at {place} fails: {error}"


def faults_of_built_in(editor: Editor, name: str, says: list[str]) -> Iterator[str]:
    for place in editor.places(name):
        hover, found = editor.hover(place), editor.definitions(place)
        if not all(words in hover for words in says):
            yield f"the hover of `{name}` at {place} is {hover!r}"
        starts = [target.line_on_disk()[target.column :] for target in found]
        if len(starts) != 1 or not starts[0].startswith(name):
            yield f"`{name}` at {place} leads to {found}"


def faults(editor: Editor) -> Iterator[str]:
    yield from editor.diagnostics()
    for name, says in NAMES.items():
        yield from faults_of_name(editor, name, says)
    for name, says in BUILT_INS.items():
        yield from faults_of_built_in(editor, name, says)
    block = editor.hover(editor.places("exp_quad")[0])
    if "exp_quad(x: [[f64; D]; N], amplitude: f64" not in block:
        yield f"the hover of a building block is {block!r}"
    for old, new, names in MISTAKES:
        editor.edit(old, new)
        if not editor.diagnostics():
            yield f"{new!r} is not reported"
        for name in names:
            for fault in faults_of_name(editor, name, []):
                yield f"after {new!r}, {fault}"


def keystroke_seconds(editor: Editor) -> float:
    """The median time from an edit of the largest block to a hover in it."""
    seconds = []
    for digit in range(1, 10):
        start = time.perf_counter()
        editor.edit(LAST, f"y ~ Normal(mu, tau + 0.{digit});")
        editor.hover(editor.places("mu")[0])
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[len(seconds) // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="rust-analyzer")
    program = parser.parse_args().program
    make_crate()
    with Server(program, CRATE, OPTIONS) as server:
        server.start()
        editor = Editor(server)
        found = list(faults(editor))
        print(f"from a keystroke to a hover: {keystroke_seconds(editor):.2f} s")
    if found:
        sys.exit("\n".join(found))
    print(f"checked {len(NAMES) + len(BUILT_INS)} names and {len(MISTAKES)} mistakes")


if __name__ == "__main__":
    main()
