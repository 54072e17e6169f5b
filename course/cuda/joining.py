"""Joins the code of several sources: one module for the host, and one for the device.

Each source has its own static kernels and device variables, whatever their names. The host finds
them by name, so where two sources use one name, the later one's is changed on both sides.
"""

import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from course.cuda import ir, toolchain
from course.cuda.debuginfo import DebugInfo
from course.cuda.units import Unit
from course.errors import CompileError

STUB = "__device_stub__"  # clang's host function for a kernel has this before the kernel's name


def join(units: Sequence[Unit]) -> tuple[ir.Module, ir.Module | None]:
    """The host's module, and the device's if there is any device code."""
    hosts = [ir.Module(unit.host) for unit in units]
    devices = [ir.Module(unit.device) for unit in units]
    if len(units) > 1:
        taken = set[str]()
        for number, (host, device) in enumerate(zip(hosts, devices, strict=True)):
            own = {each.name for each in device.symbols if each.is_definition and each.is_unique}
            new_names = {name: f"{name}_in{number}" for name in own & taken}
            devices[number] = device.renamed(new_names)
            rename_registered(host, new_names)
            taken |= own
        share_device_variables(hosts, devices)
    on_device = [device for device, unit in zip(devices, units, strict=True) if unit.device]
    host = join_hosts(hosts, [unit.source.name for unit in units])
    return host, link(on_device, toolchain.DEVICE_TARGET) if on_device else None


def join_hosts(hosts: Sequence[ir.Module], files: Sequence[str]) -> ir.Module:
    if len(hosts) > 1:
        refuse_second_definitions(hosts, files)
    return link(hosts, toolchain.clang_target())


def rename_registered(host: ir.Module, new_names: dict[str, str]) -> None:
    """In the strings by which the host tells the runtime each kernel's and variable's name."""
    variables = {variable.value: variable for variable in host.globals}
    for function in host.definitions if new_names else []:
        for call in function.calls("__cudaRegisterFunction", "__cudaRegisterVar"):
            name = variables[call.operands[2].value]
            name.set_string(new_names.get(name.string, name.string))


def share_device_variables(hosts: Sequence[ir.Module], devices: Sequence[ir.Module]) -> None:
    """The host knows a device variable by a twin, which `extern` in another source must reach."""
    wanted = {each.name for host in hosts for each in host.globals if each.is_external}
    for host, device in zip(hosts, devices, strict=True):
        provided = wanted & {each.name for each in device.globals if each.is_definition}
        for twin in host.globals:
            if twin.name in provided and "internal" in twin.qualifiers:
                twin.qualifiers.remove("internal")


def refuse_second_definitions(hosts: Sequence[ir.Module], files: Sequence[str]) -> None:
    first_files: dict[str, str] = {}
    for host, file in zip(hosts, files, strict=True):
        for symbol in host.symbols:
            if not symbol.is_definition or not symbol.is_unique or symbol.is_local:
                continue
            if symbol.name in first_files:
                raise defined_twice(host, symbol, first_files[symbol.name], file)
            first_files[symbol.name] = file


def defined_twice(host: ir.Module, symbol: ir.Symbol, first: str, second: str) -> CompileError:
    debug = DebugInfo(host)
    is_function = isinstance(symbol, ir.Function)
    keys = debug.subprograms if is_function else {g.name: k for g, k in debug.global_keys().items()}
    name, file, line = symbol.name, second, 0
    if key := keys.get(symbol.name):
        name = debug.node(key).get("name", name).removeprefix(STUB)
        file, line = debug.file(key), int(debug.node(key).get("line", 0))
    if name == "main":
        advice = "A program has only one. Leave one of these files out of the command."
    elif file != second:
        advice = f"Both include {file}. Only declare it there, or make it `inline` or `static`."
    else:
        advice = "Rename one, or make it `static`. A file that is #included needs no compiling."
    reason = f"`{name}` is defined in both {first} and {second}. {advice}"
    return CompileError(reason, file=file, line=line, text=f"{file}:{line}: error: {reason}")


def link(modules: Sequence[ir.Module], target: Sequence[str]) -> ir.Module:
    """clang has no command for this, but can link bitcode into what it compiles."""
    first, *others = modules
    if not others:
        return first
    unchanged = [*target, "-w", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names"]
    command = ["clang", *unchanged, "-emit-llvm", "-x", "ir", "-"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:

        def as_bitcode(number: int) -> list[str]:
            path = str(Path(folder, f"{number}.bc"))
            toolchain.zig([*command, "-c", "-o", path], str(others[number]))
            return ["-Xclang", "-mlink-bitcode-file", "-Xclang", path]

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            flags = [flag for each in pool.map(as_bitcode, range(len(others))) for flag in each]
        return ir.Module(toolchain.zig([*command, *flags, "-S", "-o", "-"], str(first)).stdout)
