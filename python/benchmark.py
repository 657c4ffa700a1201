"""Times the first model, an edit and a cached model, and sampling against Rust's.

Run it on a quiet machine. It builds the runtime from nothing, twice: as the package does,
and as a Rust user's release build does. Name a folder to keep those builds there.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import ppl
from ppl import _cache, _crates

MODELS = {
    "Schools": """<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, SCALE);
        tau ~ HalfCauchy(5.0);
        theta: [f64; J] ~ Normal(mu, tau);
        y ~ Normal(theta, sigma);
    }""",
    "Counts": """<const N: usize, const G: usize>(
        group: [Idx<G>; N], x: [f64; N], #[observed] count: [i64; N],
    ) {
        mu ~ Normal(0.0, SCALE);
        tau ~ HalfNormal(1.0);
        slope ~ Normal(0.0, 1.0);
        level: [f64; G] ~ Normal(mu, tau);
        count ~ Poisson(exp(level[group] + slope * x));
    }""",
}
DRAWS = (1000, 20_000)
REPEATS = 7

MAIN = """
fn time(model: impl Model, draws: usize) -> ppl::Result<()> {
    let began = std::time::Instant::now();
    let fit = model.sample().draws(draws).seed(1).run()?;
    let seconds = began.elapsed().as_secs_f64();
    println!("{seconds} {}", fit.posterior("mu")?.to_f64()[4 * draws - 1]);
    Ok(())
}

fn main() -> ppl::Result<()> {
    let arguments = Vec::from_iter(std::env::args());
    let (data, draws) = (Data::read(&arguments[2])?, arguments[3].parse().unwrap());
    match arguments[1].as_str() {
        "Schools" => time(Schools::bind(&data)?, draws),
        _ => time(Counts::bind(&data)?, draws),
    }
}
"""


def simulate() -> dict[str, Any]:
    random = np.random.default_rng(1)
    group, x = np.arange(1000) % 50, random.normal(size=1000)
    count = random.poisson(np.exp(random.normal(size=50)[group] + 0.3 * x))
    return {
        "sigma": [15, 10, 16, 11, 9, 11, 10, 18],
        "y": [28, 8, -3, 7, -1, 1, 18, 12],
        "G": 50,
        "group": group.tolist(),
        "x": x.tolist(),
        "count": count.tolist(),
    }


def text_of(name: str, scale: float) -> str:
    return f"model {name}" + MODELS[name].replace("SCALE", str(scale))


def first_draw(title: str, text: str, data: Path) -> ppl.Model:
    # As in a new process.
    _crates.files.cache_clear()
    _cache.crates_digest.cache_clear()
    began = time.perf_counter()
    model = ppl.compile(text).bind(data)
    model.sample(draws=1, tune=1, chains=1, quiet=True)
    print(f"{title}: {time.perf_counter() - began:.3f} s")
    return model


def build_in_rust(folder: Path, texts: list[str]) -> Path:
    _crates.copy_to(folder / "ppl")
    crate = folder / "timed"
    (crate / "src").mkdir(parents=True, exist_ok=True)
    shutil.copy(folder / "ppl" / "Cargo.lock", crate)
    (crate / "Cargo.toml").write_text(
        '[package]\nname = "timed"\nedition = "2024"\n'
        '[dependencies]\nppl = { path = "../ppl" }\n'
    )
    code = f"use ppl::prelude::*;\nmodel! {{ {''.join(texts)} }}{MAIN}"
    (crate / "src" / "main.rs").write_text(code)
    command = ["cargo", "build", "--quiet", "--release", "--target-dir=target"]
    subprocess.run(command, cwd=crate, check=True)
    return crate / "target" / "release" / "timed"


def compare(model: ppl.Model, program: Path, data: Path, draws: int) -> None:
    in_python, in_rust = [], []
    for _ in range(REPEATS):
        began = time.perf_counter()
        fit = model.sample(draws=draws, seed=1)
        in_python.append(time.perf_counter() - began)
        printed = subprocess.check_output([program, model.name, data, str(draws)])
        seconds, last = map(float, printed.split())
        in_rust.append(seconds)
    is_same = np.ravel(fit["posterior"]["mu"])[-1] == last
    print(
        f"{model.name}, 4 x {draws} draws: Python {min(in_python):.4f} s, Rust "
        f"{min(in_rust):.4f} s, the same last draw: {is_same}"
    )


def main(folder: Path) -> None:
    os.environ["PPL_CACHE"] = str(folder / "python")
    folder.mkdir(exist_ok=True)
    data = folder / "data.json"
    data.write_text(json.dumps(simulate()))
    first_draw("the first model", text_of("Schools", 4.0), data)
    texts, models = [text_of(name, 5.0) for name in MODELS], []
    for name, text in zip(MODELS, texts, strict=True):
        first_draw(f"an edit of {name}", f"// {time.time()}\n{text}", data)
        ppl.compile(text)
        models.append(first_draw(f"{name} from the cache", text, data))
    program = build_in_rust(folder / "rust", texts)
    for model in models:
        for draws in DRAWS:
            compare(model, program, data, draws)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else temporary).absolute())
