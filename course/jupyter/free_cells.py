"""Makes Python variables of the kernels in a `%%cuda` cell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

from course.checking.cells import MagicCell, functions_defined_in, without_comments
from course.cuda.compiler import compile_module
from course.errors import CourseError
from course.jupyter.launchers import Launcher, Program
from course.rendering import render


class WithdrawnError(CourseError, AttributeError):
    """It is an AttributeError too, since IPython probes each value for attributes."""


@dataclass(frozen=True)
class Withdrawn:
    """Stands under the name of a kernel that was defined again, where the new one cannot."""

    why: str

    def __repr__(self) -> str:
        return self.why

    def refuse(self, *_: object) -> NoReturn:
        raise WithdrawnError(self.why)

    __getitem__ = __call__ = __getattr__ = refuse


def declared_names(cell: MagicCell) -> set[str]:
    """The variables that a cell sets out to define, judged from its text alone."""
    code = without_comments(cell.source.text, "cuda")
    heads = " ".join(re.findall(r"__global__[^;{]*", code))
    kernels = re.findall(r"(\w+)\s*(?:<[^<>()]*>\s*)?\(", heads)
    arrays = re.findall(r"__(?:device|constant)__[\w\s]*?(\w+)\s*[\[=;]", code)
    return {*kernels, *arrays, cell.options} - {""}


def withdraw(names: Iterable[str], variables: dict[str, Any], why: str) -> None:
    for name in names:
        if isinstance(variables.get(name), Launcher | Program | Withdrawn):
            variables[name] = Withdrawn(f"`{name}` was defined again, {why}")


def describe(program: Program, name: str) -> str:
    kernels = [kernel.name for kernel in program.module.kernels]
    if not kernels:
        return (
            "Compiled, with no kernel. A template needs `template __global__ void name<...>(...);`."
        )
    text = f"Compiled {', '.join(f'`{kernel}`' for kernel in kernels)}."
    alike = [kernel for kernel in kernels if kernel.partition("<")[0] not in program.names]
    if alike and not name:
        text += (
            f' To tell them apart, start the cell with `%%cuda code` and use `code["{alike[0]}"]`.'
        )
    return text


def define_kernels(cell: MagicCell, shell: Any) -> None:
    name, declared = cell.options, declared_names(cell)
    try:
        if name and not name.isidentifier():
            raise CourseError(
                f"Without a main(), `%%cuda` takes nothing, or a variable name; not {name!r}."
            )
        program = Program(compile_module(cell.source))
    except BaseException:
        # The mistake may be in the very word __global__.
        declared |= functions_defined_in(without_comments(cell.source.text, "cuda"))
        withdraw(declared, shell.user_ns, "by a cell that did not compile. Mend it, and run it.")
        raise
    families = {kernel.name.partition("<")[0] for kernel in program.module.kernels}
    advice = 'Start its cell with `%%cuda code`, and choose one as `code["name<...>"]`.'
    withdraw(families, shell.user_ns, f"as several kernels. {advice}")
    advice = "A template needs `template __global__ void name<...>(...);`."
    withdraw(declared - families, shell.user_ns, f"by a cell that made no such kernel. {advice}")
    shell.push(program.names | ({name: program} if name else {}))
    render.show("note", text=describe(program, name), warnings=program.module.warnings)
