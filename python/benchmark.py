"""Times the first model, an edit and a cached model, and sampling against Rust's.

Run it on a quiet machine. It builds the runtime from nothing, in a temporary cache.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import ppl

MODEL = """
model Schools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
    mu ~ Normal(0.0, SCALE);
    tau ~ HalfCauchy(5.0);
    theta: [f64; J] ~ Normal(mu, tau);
    y ~ Normal(theta, sigma);
}
"""
SIGMA = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0]
Y = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0]
DRAWS = (1000, 50_000)
REPEATS = 7

MAIN = f"""
fn main() -> ppl::Result<()> {{
    let model = Schools::<DYN>::new(vec!{SIGMA}, vec!{Y})?;
    for draws in {list(DRAWS)} {{
        let (mut least, mut last) = (f64::INFINITY, 0.0);
        for _ in 0..{REPEATS} {{
            let began = std::time::Instant::now();
            let fit = model.sample().draws(draws).seed(1).quiet(true).run()?;
            least = least.min(began.elapsed().as_secs_f64());
            last = fit.posterior("mu")?.to_f64()[4 * draws - 1];
        }}
        println!("{{least}} {{last}}");
    }}
    Ok(())
}}
"""


def first_draw(title: str, scale: float) -> ppl.Model:
    began = time.perf_counter()
    model = ppl.compile(MODEL.replace("SCALE", str(scale))).bind(sigma=SIGMA, y=Y)
    model.sample(draws=1, tune=1, chains=1, quiet=True)
    print(f"{title}: {time.perf_counter() - began:.3f} s")
    return model


def in_rust(cache: Path) -> list[str]:
    """Adds a program to the crate that built the model, to share its runtime."""
    crate, model = cache / "build" / "model", MODEL.replace("SCALE", "5.0")
    (crate / "src" / "lib.rs").write_text("")
    (crate / "src" / "main.rs").write_text(f"use ppl::prelude::*;model!{{{model}}}{MAIN}")
    command = ["cargo", "run", "-q", "--release", "--target-dir=../target"]
    return subprocess.check_output(command, cwd=crate, text=True).splitlines()


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PPL_CACHE"] = cache
        first_draw("the first model", 4.0)
        model = first_draw("an edit", 5.0)
        ppl._cache._crate_files.cache_clear()
        ppl._cache._crates_digest.cache_clear()
        first_draw("a cached model", 5.0)
        for draws, line in zip(DRAWS, in_rust(Path(cache)), strict=True):
            seconds = []
            for _ in range(REPEATS):
                began = time.perf_counter()
                fit = model.sample(draws=draws, seed=1, quiet=True)
                seconds.append(time.perf_counter() - began)
            rust_seconds, last = map(float, line.split())
            is_same = np.ravel(fit["posterior"]["mu"])[-1] == last
            print(
                f"4 x {draws} draws: Python {min(seconds):.4f} s, Rust "
                f"{rust_seconds:.4f} s, the same last draw: {is_same}"
            )


if __name__ == "__main__":
    main()
