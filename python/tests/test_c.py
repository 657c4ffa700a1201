import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_manuals_program_runs_against_the_header(schools, tmp_path):
    page = (ROOT / "docs" / "c-interface.md").read_text()
    (tmp_path / "main.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    flags = ["-Wall", "-Werror", "-I", ROOT / "ppl-ffi" / "include"]
    library = schools._fitting.library.path
    subprocess.run(["cc", *flags, "main.c", library], cwd=tmp_path, check=True)
    logp, reply = subprocess.check_output([tmp_path / "a.out"], text=True).splitlines()
    assert float(logp) == pytest.approx(schools.logp_grad([0] * 10)[0])
    assert '"name":"posterior"' in reply


def test_the_library_has_all_of_the_header_and_survives_misuse(schools):
    library = schools._fitting.library
    header = (ROOT / "ppl-ffi" / "include" / "ppl.h").read_text()
    assert all(hasattr(library.c, name) for name in re.findall(r"(ppl_\w+)\(", header))
    model = schools._fitting.pointer
    for handle, request, message in [
        (model, None, "the request is null"),
        (model, b"{", "not JSON"),
        (None, b'{"request": "sample"}', "needs a model"),
        (model, b'{"request": "sample", "darws": 1}', '"darws" is unknown'),
    ]:
        with pytest.raises(ValueError, match=message):
            library.read(library.c.ppl_run(handle, request, None, 0, None))
    with pytest.raises(ValueError, match="`position` is not a pointer"):
        library.read(library.c.ppl_logp_grad(model, None, 10, None, None))
