import runpy
import subprocess
import sys

import numba
import numpy as np
import pytest

from engine.jit import kernel


def total(cells):
    found = 0
    for cell in cells:
        found += cell
    return found


def zeros(count):
    return np.zeros(count)


@pytest.fixture(autouse=True)
def compiled(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path))
    return tmp_path / "compiled"


def cache_hits():
    made = kernel(allocates=False)(total)
    assert made(np.arange(4)) == 6
    return sum(made.dispatcher().stats.cache_hits.values())


def test_machine_code_is_kept_and_damage_only_costs_time(compiled):
    assert [cache_hits(), cache_hits()] == [0, 1]
    [file] = compiled.iterdir()
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    file.write_bytes(damaged)
    assert [cache_hits(), cache_hits()] == [0, 1]


def test_a_cache_that_cannot_be_written_only_costs_time(compiled):
    compiled.touch()
    assert [cache_hits(), cache_hits()] == [0, 0]


def test_a_change_to_a_callee_in_another_file_compiles_the_caller_again(tmp_path):
    caller, callee = tmp_path / "caller.py", tmp_path / "callee.py"
    caller.write_text("@kernel()\ndef outer():\n    return inner()")
    for value in (1, 22):
        callee.write_text(f"@kernel()\ndef inner():\n    return {value}")
        names = runpy.run_path(str(callee), {"kernel": kernel}, __name__)
        assert runpy.run_path(str(caller), names, __name__)["outer"]() == value


def test_a_kernel_that_promises_not_to_allocate_is_held_to_it():
    assert len(kernel()(zeros)(3)) == 3
    with pytest.raises(numba.NumbaError, match="NRT"):
        kernel(allocates=False, forceinline=True)(lambda count: np.zeros(count))(3)


@pytest.mark.parametrize(
    "name",
    [
        "numba.core.compiler.CompileResult._rebuild",
        "numba.core.compiler.CompileResult._reduce",
        "numba.core.cpu.CPUTargetOptions",
    ],
)
def test_a_numba_without_a_private_name_still_compiles(name, monkeypatch):
    monkeypatch.delattr(name)
    assert cache_hits() == 0
    assert cache_hits() == name.endswith("Options")


def test_a_numba_whose_cache_cannot_be_replaced_still_compiles(compiled, monkeypatch):
    njit = numba.njit
    monkeypatch.setattr(numba, "njit", lambda **options: lambda made: njit(**options)(made).__call__)
    assert kernel()(total)(np.arange(4)) == 6
    assert not compiled.exists()


def test_kept_machine_code_runs_without_numbas_compiler(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, numpy\nfrom engine.jit import kernel\n"
        "@kernel()\ndef distinct(count):\n    return len(set(numpy.arange(count) // 2)) + (hash('a') != 0)\n"
        "print(distinct(6), 'numba.np.linalg' in sys.modules)"
    )
    command = [sys.executable, "-c", f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')"]
    assert [subprocess.check_output(command).split() for _ in range(2)] == [[b"4", b"True"], [b"4", b"False"]]
