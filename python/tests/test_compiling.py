import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ppl
from ppl import _cache

PACKAGE = Path(ppl.__file__).parents[1]


def test_an_error_points_at_the_line_in_this_file():
    with pytest.raises(ppl.CompileError) as caught:
        ppl.compile("""
            model Slip(#[observed] y: f64) {
                mu ~ Normal(0.0, 1.0);
                y ~ Normal(nu, 1.0);
            }
        """)
    line = Path(__file__).read_text().splitlines()[caught.value.lineno - 1]
    assert (caught.value.filename, line.strip()) == (__file__, "y ~ Normal(nu, 1.0);")
    marks = " " * (4 + line.index("nu")) + "^^"
    assert f"    {line}\n{marks}" in str(caught.value)


def test_only_a_name_in_the_text_is_taken():
    text = "// model C() {}\nmodel A() {} model B<const N: usize>() {}"
    with pytest.raises(ppl.CompileError, match="has the models A, B"):
        ppl.compile(text)
    for name in ["C", "A); fn f() {} (", "../A"]:
        with pytest.raises(ppl.CompileError, match="has no model"):
            ppl.compile(text, name=name)


def test_without_rust_only_what_is_built_already_works(schools, monkeypatch, tmp_path):
    parcel = pickle.dumps(schools)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    assert ppl.load(Path(__file__).with_name("models.ppl"), name="Schools").name
    monkeypatch.setenv("PPL_CACHE", str(tmp_path))
    assert pickle.loads(parcel).logp_grad([0] * 10)[0] == schools.logp_grad([0] * 10)[0]
    with pytest.raises(ppl.ToolchainError, match=r"rustup\.rs"):
        ppl.compile("model New() { x ~ Normal(0.0, 1.0); }")


def test_processes_that_compile_at_once_each_get_their_own_model(Schools):
    program = (
        "import ppl, sys\n"
        "text = f'// {sys.argv[2]}\\nmodel M() {{ x ~ Normal({sys.argv[1]}, 1.0); }}'\n"
        "print(ppl.compile(text).bind().logp_grad([0.0])[1][0])"
    )
    means, unseen = ["1.0", "2.0", "1.0"], os.urandom(8).hex()
    command = [sys.executable, "-c", program]
    processes = [
        subprocess.Popen([*command, mean, unseen], cwd=PACKAGE, stdout=subprocess.PIPE)
        for mean in means
    ]
    assert [own.communicate()[0].decode().strip() for own in processes] == means


def test_a_wheel_carries_the_same_crates(Schools, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=PACKAGE, check=True, capture_output=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index"]
    subprocess.run(
        [*install, "-t", "site", *tmp_path.glob("*.whl")], cwd=tmp_path, check=True
    )
    program = "import ppl; print(ppl.__file__, ppl._cache.key())"
    shown = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path / "site"
    )
    file, key = shown.decode().split()
    assert Path(file).is_relative_to(tmp_path)
    assert key == _cache.key()


def test_only_libraries_that_have_long_been_unused_are_removed(monkeypatch, tmp_path):
    monkeypatch.setenv("PPL_CACHE", str(tmp_path))
    paths = {name: _cache.library_path(name) for name in ("old", "used", "recent")}
    for path, days in zip(paths.values(), (31, 31, 29), strict=True):
        _cache.put(path, b"")
        os.utime(path, (time.time() - days * 24 * 3600,) * 2)
    assert _cache.holds(paths["used"])
    _cache.remove_unused()
    assert [name for name, path in paths.items() if path.exists()] == ["used", "recent"]
