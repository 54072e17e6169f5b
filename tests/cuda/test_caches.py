"""A damaged cache is rebuilt, while the process that uses it keeps running."""

import shutil

import pytest

from course.cuda import compiler, headers, linking, toolchain
from course.cuda.source import Source
from course.errors import ToolError
from course.simulator.host import programs
from course.system import cache
from course.system.child import Settings


def forget_the_folder():
    for remembered in (headers.generated_folder, compiler.headers_version, toolchain.is_own_file):
        remembered.cache_clear()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(toolchain, "CACHE", tmp_path / "cache")
    forget_the_folder()
    yield tmp_path / "cache"
    forget_the_folder()


DAMAGES = {
    "emptied": lambda file: file.write_bytes(b""),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "deleted": lambda file: file.unlink(),
}


def compile_kernels():
    kernel = "__global__ void k(int* x) { *x = cudaErrorInvalidValue; }"
    for text in (kernel, f"#include <cublas_v2.h>\n{kernel}\nauto routine = cublasSgemm;"):
        assert compiler.compile_module.__wrapped__(Source(text)).kernels


@pytest.mark.parametrize("damage", DAMAGES)
def test_headers_are_rebuilt(folder, damage):
    compile_kernels()
    for pattern in ("*.pch", "*.json", "*.inc", "*.*"):
        files = list(folder.rglob(pattern))
        assert files
        for file in files:
            DAMAGES[damage](file)
        compile_kernels()
    shutil.rmtree(folder)
    compile_kernels()


def test_a_sound_cache_is_left_alone(folder):
    before = compiler.precompiled_headers().stat().st_mtime_ns
    compile_kernels()
    assert compiler.precompiled_headers().stat().st_mtime_ns == before


def test_a_library_is_rebuilt(folder):
    """An empty start-up file links without an error, and the program then crashes."""

    def printed():
        return programs.run(Source('int main() { printf("ok"); }'), Settings())[0].stdout

    assert printed() == "ok"
    objects = [file for file in linking.C.built_files() if file.suffix in (".o", ".obj")]
    assert objects
    for file in objects:
        DAMAGES["emptied"](file)
    assert printed() == "ok"


def test_a_cache_that_cannot_be_written_is_named(folder):
    folder.write_text("a file is in the way")
    with pytest.raises(ToolError, match="COURSE_CACHE"):
        compile_kernels()
