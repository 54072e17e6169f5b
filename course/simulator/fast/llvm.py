"""Writes LLVM IR as text, and turns it into machine code."""

import functools
from collections.abc import Iterable
from typing import Any

import llvmlite.binding as binding
from numba import config

from course.simulator.fast.state import LANES


def vector_of(element: str, length: int = LANES) -> str:
    return f"<{length} x {element}>"


def lane_numbers(numbers: Iterable[int | None]) -> str:
    """The last operand of a shuffle. None is a lane whose value does not matter."""
    items = ["i32 poison" if number is None else f"i32 {number}" for number in numbers]
    return f"{vector_of('i32', len(items))} <{', '.join(items)}>"


class Function:
    """Of one address, `%worker`. Each value is named as it is added."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: list[str] = []
        self.values: dict[str, str] = {}
        self.declarations: set[str] = set()

    def write(self, line: str) -> None:
        self.lines.append(line)

    def fresh(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.write(f"{name} = {instruction}")
        return name

    def value(self, instruction: str) -> str:
        """For an instruction that gives the same each time, and so is written only once."""
        if instruction not in self.values:
            self.values[instruction] = self.fresh(instruction)
        return self.values[instruction]

    def intrinsic(self, result: str, name: str, *arguments: tuple[str, str]) -> str:
        """The text of a call. Each argument is a type and a value."""
        self.declarations.add(
            f"declare {result} @llvm.{name}({', '.join(t for t, _ in arguments)})"
        )
        return f"call {result} @llvm.{name}({', '.join(map(' '.join, arguments))})"

    def splat(self, element: str, scalar: str) -> str:
        vector = vector_of(element)
        first = self.value(f"insertelement {vector} poison, {element} {scalar}, i32 0")
        everywhere = lane_numbers([0] * LANES)
        return self.value(f"shufflevector {vector} {first}, {vector} poison, {everywhere}")

    def moved(self, pointer: str, bytes_: int | str) -> str:
        return self.value(f"getelementptr i8, ptr {pointer}, i64 {bytes_}")

    def __str__(self) -> str:
        return "\n".join([f"define void @{self.name}(ptr %worker) nounwind {{", *self.lines, "}"])


@functools.cache
def processor() -> tuple[str, str]:
    """Its name and features, as Numba takes them to be."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    return config.CPU_NAME or binding.get_host_cpu_name(), features


def build(functions: list[Function]) -> Any:
    """An engine that holds the machine code for as long as it lives."""
    name, features = processor()
    target = binding.Target.from_triple(binding.get_process_triple())
    machine = target.create_target_machine(name, features, opt=1, jit=True)
    declarations = sorted({each for function in functions for each in function.declarations})
    text = "\n".join([*declarations, *map(str, functions)])
    context = binding.create_context()
    module = binding.parse_assembly(text, context)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_aggressive_dce_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.PipelineTuningOptions()))
    engine = binding.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine
