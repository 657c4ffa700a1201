"""Has cargo build a model's shared library."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock

from . import _cache, _crates
from ._errors import ToolchainError
from ._progress import REFRESH_SECONDS, Progress
from ._source import Source

_MANIFEST = """\
[package]
name = "model"
edition = "2024"

[lib]
crate-type = ["cdylib"]

[dependencies]
ppl = {{ path = "../ppl", features = {features} }}

# A second pass of the optimiser would double the wait for the first model.
[profile.release]
lto = "off"
opt-level = 2
codegen-units = 8
strip = true

[profile.release.package]
model = {{ opt-level = 3, codegen-units = 16 }}
# These do nothing that takes time.
console.opt-level = 0
indicatif.opt-level = 0
rustix.opt-level = 0
tempfile.opt-level = 0

[workspace]
"""

_NO_RUST = (
    "ppl compiles each model with Rust 1.95 or later, and `cargo` was not found. "
    "Install it from https://rustup.rs, or with `conda install -c conda-forge rust`."
)


def build(source: Source, name: str, part: str, features: frozenset[str]) -> Path:
    """The library with this part of the model's requests, from the cache if it can."""
    listed = json.dumps(sorted(features))
    manifest = _MANIFEST.format(features=listed)
    code = f"{source.to_rust()}ppl::__export_parts!({name}, [{part}]);\n"
    key = _cache.key(manifest, code)
    library = _cache.library_path(key)
    if _cache.holds(library):
        return library
    cargo = _find_cargo()
    folder = _cache.root() / "build"
    (folder / "model" / "src").mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if library.exists():
            return library
        built_before = folder / _cache.key(manifest)
        if not built_before.exists():
            purpose = f" with {', '.join(sorted(features))}" if features else ""
            note = f"ppl: building the runtime{purpose}, once. It takes a minute or two."
            print(note, file=sys.stderr)
        _crates.copy_to(folder / "ppl")
        crate = folder / "model"
        shutil.copyfile(folder / "ppl" / "Cargo.lock", crate / "Cargo.lock")
        (crate / "Cargo.toml").write_text(manifest, encoding="utf-8")
        # Where the times of files are coarse, only this tells cargo of another model.
        tracked = 'const _: &str = env!("PPL_LIBRARY_KEY");\n'
        (crate / "src" / "lib.rs").write_bytes((code + tracked).encode())
        messages, log = _run_cargo(cargo, crate, key, f"compiling {name}")
        own = [m for m in messages if m.get("target", {}).get("kind") == ["cdylib"]]
        if own:
            built_before.touch()
        _cache.put(library, _artifact(own, source, log).read_bytes())
        _cache.remove_unused()
    return library


def _find_cargo() -> str:
    # A notebook that was started before Rust was installed has the old PATH.
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    cargo = shutil.which("cargo") or shutil.which("cargo", path=home / "bin")
    if cargo is None:
        raise ToolchainError(_NO_RUST)
    return cargo


def _run_cargo(
    cargo: str, crate: Path, key: str, title: str
) -> tuple[list[dict[str, Any]], str]:
    command = [cargo, "build", "--release", "--message-format=json", "--color=never"]
    command += ["--target-dir=../target", '--config=profile.release.panic="unwind"']
    # A library travels to other machines, so no flag may tie it to this processor.
    environment = {**os.environ, "CARGO_ENCODED_RUSTFLAGS": "", "PPL_LIBRARY_KEY": key}
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(
            command, cwd=crate, env=environment, stdout=pipe, stderr=pipe
        ) as process,
        Progress(title, "crates") as progress,
    ):
        try:
            while True:
                try:
                    output, log = process.communicate(timeout=REFRESH_SECONDS)
                    break
                except subprocess.TimeoutExpired as so_far:
                    progress.show((so_far.output or b"").count(b'"compiler-artifact"'))
        finally:
            process.terminate()
    lines = [line for line in output.splitlines() if line.startswith(b"{")]
    messages = [json.loads(line) for line in lines]
    said = [m["message"] for m in messages if m["reason"] == "compiler-message"]
    errors = [message["rendered"] for message in said if message["level"] == "error"]
    return messages, "".join(errors) + log.decode(errors="replace")


def _artifact(messages: list[dict[str, Any]], source: Source, log: str) -> Path:
    for message in messages:
        if message["reason"] == "compiler-artifact":
            return Path(message["filenames"][0])
    said = [message["message"] for message in messages]
    errors = [error for error in said if error["level"] == "error" and error["spans"]]
    if errors:
        raise source.explain(errors)
    lines = [line for line in log.splitlines() if " Compiling " not in line]
    raise ToolchainError(
        "cargo could not build the model. It needs Rust 1.95 or later (`rustup update`), "
        "a C linker, and at first a network. It said:\n" + "\n".join(lines)
    )
