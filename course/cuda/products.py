"""Writes the files that an nvcc command asks for."""

import tempfile
from dataclasses import replace
from pathlib import Path

from course.cuda import objects, program, saving
from course.cuda.nvcc import Command, Product
from course.cuda.source import Source
from course.cuda.units import compile_units
from course.errors import CourseError

SOURCE_SUFFIXES = (".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".py", ".ipynb")


def make(command: Command) -> str:
    """Returns the compiler's warnings."""
    if command.product == Product.DEVICE_LINK:
        write(command.output or Path("a_dlink.o"), objects.object_file([]))
        return ""
    inputs = command.inputs()
    if command.product == Product.OBJECTS:
        return make_objects(command, [each for each in inputs if isinstance(each, Source)])
    if command.product == Product.LIBRARY:
        units = compile_units([each for each in inputs if isinstance(each, Source)])
        members = [objects.object_file([unit]) for unit in units]
        members += [objects.contents(each) for each in inputs if isinstance(each, Path)]
        write(command.output or Path("a.a"), objects.archive(members))
        return "\n".join(unit.warnings for unit in units if unit.warnings)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        executable = program.build(inputs[0], Path(folder), inputs[1:])
        write_program(executable, command.output or Path("a.out"))
    return executable.warnings


def make_objects(command: Command, sources: list[Source]) -> str:
    if not sources or (command.output and len(sources) > 1):
        raise CourseError("-c takes one source with -o, or any number of sources without it.")
    paths = [
        command.output or command.output_folder / f"{Path(source.name).stem}.o"
        for source in sources
    ]
    pairs = zip(sources, paths, strict=True)
    units = compile_units([listing_headers(command, source, path) for source, path in pairs])
    for unit, path in zip(units, paths, strict=True):
        write(path, objects.object_file([unit]))
    return "\n".join(unit.warnings for unit in units if unit.warnings)


def listing_headers(command: Command, source: Source, path: Path) -> Source:
    """For -MMD, by which a Makefile learns that a change to a header needs a new build."""
    if "-MMD" not in command.dependency_flags:
        return source
    flags = ["-MF", str(path.with_suffix(".d")), *command.dependency_flags]  # the last -MF counts
    flags += [] if "-MT" in flags else ["-MQ", str(path)]
    return replace(source, host_flags=(*source.host_flags, *flags))


def write_program(executable: program.Executable, path: Path) -> None:
    write(path, saving.saved(executable))
    if path.is_file():
        path.chmod(0o755)


def write(path: Path, data: bytes) -> None:
    if path.suffix in SOURCE_SUFFIXES:
        raise CourseError(f"-o names the file to write, and {path} is a source. It was left alone.")
    try:
        path.write_bytes(data)
    except OSError as error:
        raise CourseError(f"Cannot write {path}: {error.strerror}.") from None
