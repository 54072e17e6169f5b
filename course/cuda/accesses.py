"""Puts tests before the host's own loads and stores. They are in runtime/quick_tests.ll.

An access must stay in the array that its pointer was computed from, and must not read the mark of
a value that nothing has set.
"""

import itertools
import re
from collections.abc import Callable
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import NamedTuple

from course.cuda import ir
from course.cuda.bases import Bases
from course.cuda.local_arrays import size_of
from course.cuda.pointers import Pointers, picks_a_member

QUICK_TESTS = Path(__file__).with_name("runtime") / "quick_tests.ll"
CURRENT_SITE = -1  # in place of a site's number
VECTOR = "_ZNSt3__16vectorI"  # how the names of its functions start
# operator[] of std::vector, but not of vector<bool>, which holds bits; and of std::array
VECTOR_INDEX = re.compile(r"_ZNK?St3__16vectorI[^b].*Eix(B\w+)?E[my]")
ARRAY_INDEX = re.compile(r"_ZNK?St3__15arrayI.*Eix(B\w+)?E[my]")
SUBSCRIPT = "%arrayidx"  # clang's name for the address of `a[i]`, which it computes anew each time
BIT_FIELDS = "%bf.load"  # and for the word that it loads in order to set a few of its bits
FLOAT_TYPES = ("float", "double", "<2 x float>")
SMALL_TYPES = ("i8", "i16", "half")  # which take a part of a marked word


class How(IntEnum):
    """As in runtime/checker.c."""

    READS, WRITES, REFERS, RETURNS = range(4)


class Bounds(StrEnum):
    ARRAY = "array"
    VECTOR = "vector"
    MEMBER = "member"  # an array inside a struct, or a std::array


class Stretch(NamedTuple):
    """Bytes that a function of the C or C++ library uses, by the positions of its arguments."""

    pointer: int
    factors: tuple[int, ...]  # of the size
    how: How
    uses_values: bool = False  # and does not just move them


COPY = (Stretch(1, (2,), How.READS), Stretch(0, (2,), How.WRITES))
STREAM_WRITE = "_ZNSt3__113basic_ostreamIcNS_11char_traitsIcEEE5writeEPKc"
STREAM_READ = "_ZNSt3__113basic_istreamIcNS_11char_traitsIcEEE4readEPc"
STRETCHES = {
    **dict.fromkeys(["llvm.memcpy.p0.p0.i64", "llvm.memmove.p0.p0.i64", "memcpy", "memmove"], COPY),
    **dict.fromkeys(["llvm.memset.p0.i64", "memset", "strncpy"], (Stretch(0, (2,), How.WRITES),)),
    "memcmp": (Stretch(0, (2,), How.READS, True), Stretch(1, (2,), How.READS, True)),
    "fread": (Stretch(0, (1, 2), How.WRITES),),
    "fwrite": (Stretch(0, (1, 2), How.READS, True),),
    "qsort": (Stretch(0, (1, 2), How.WRITES),),
    **{f"{STREAM_WRITE}{size}": (Stretch(1, (2,), How.READS, True),) for size in "lx"},
    **{f"{STREAM_READ}{size}": (Stretch(1, (2,), How.WRITES),) for size in "lx"},
}
# Gives the number of a new site, for the place of an access and what it must stay in.
SiteMaker = Callable[[str | None, Bounds], int]


def is_variable_index(step: ir.Instruction) -> bool:
    return any(index.value.startswith("%") for index in step.operands[1:])


class Recent:
    """Each thread's memory of the array that each test met last."""

    def __init__(self) -> None:
        self.count = 0

    def definition(self) -> str:
        entries = ", ".join(["ptr @__course_nowhere"] * self.count)
        return f"@course.recent = internal thread_local global [{self.count} x ptr] [{entries}]"


class Accesses:
    """Those of one function. Each method gives lines of IR to put before an instruction."""

    def __init__(
        self, pointers: Pointers, sizes: dict[str, str], recent: Recent, new_site: SiteMaker
    ) -> None:
        """`sizes` has the bytes of each array variable, by its address."""
        self.function, self.pointers, self.bases = pointers.function, pointers, Bases(pointers)
        self.sizes, self.recent, self.new_site = sizes, recent, new_site
        self.own_recent = ""  # the address of this thread's, once a test needs it
        # In `c[i] += x` one computed address is loaded and then stored, so one test serves both.
        loaded = {each.address for each in self.function.instructions("load")}
        stored = {each.address for each in self.function.instructions("store")}
        self.updated = {each for each in loaded & stored if each.startswith(SUBSCRIPT)}

    def finish(self) -> None:
        self.bases.keep_twins()
        if self.own_recent:
            line = f"{self.own_recent} = call ptr @llvm.threadlocal.address.p0(ptr @course.recent)"
            self.function.blocks[0].prepend([ir.Instruction.new(line)])

    def before_load_or_store(self, access: ir.Instruction) -> list[str]:
        address, size, is_load = access.address, size_of(access.type), access.opcode == "load"
        is_update = address in self.updated and access.type not in SMALL_TYPES
        if self.is_bookkeeping(access) or (is_update and not is_load):
            return []
        how = How.READS if is_load and not is_update else How.WRITES
        lines, site = self.bounds(address, size, how, access.location)
        if lines and is_load and access.type != "ptr" and not access.result.startswith(BIT_FIELDS):
            lines.append(self.use(address, size, site, access.type in FLOAT_TYPES))
        elif lines and not is_load and access.type in SMALL_TYPES:
            lines.append(f"call void @course.before_small_store(ptr {address})")
        return lines

    def is_bookkeeping(self, access: ir.Instruction) -> bool:
        """Such as a matrix class reading its own size, which would double the cost of each element."""
        steps = self.pointers.steps_to(access.address)
        if access.type in FLOAT_TYPES or any(map(is_variable_index, steps)):
            return False
        source = self.pointers.variable_behind(self.pointers.root(access.address))
        return source == "%this.addr" and access.type not in SMALL_TYPES

    def use(self, address: str, size: str, site: int, is_float: bool) -> str:
        arguments = f"ptr {address}, i64 {size}, i32 {site}, i32 {int(is_float)}"
        return f"call void @course.before_load({arguments})"

    def before_call(self, call: ir.Instruction) -> list[str]:
        if call.callee in STRETCHES:
            return [line for each in STRETCHES[call.callee] for line in self.stretch(call, each)]
        if call.callee == "strcpy" and len(call.operands) == 2:
            to, text = (each.value for each in call.operands)
            size = self.function.new_name("size")
            tests, _ = self.bounds(to, size, How.WRITES, call.location, is_one_value=False)
            return [f"{size} = call i64 @__course_string_size(ptr {text})", *tests]
        lines = []
        for argument in call.operands:
            if call.callee.endswith("scanf") and self.is_element(argument.value):
                lines += self.bounds(argument.value, "1", How.WRITES, call.location)[0]
            elif argument.dereferenceable and self.is_element(argument.value):
                size = str(argument.dereferenceable)
                lines += self.bounds(argument.value, size, How.REFERS, call.location)[0]
        return lines

    def before_return(self, ending: ir.Instruction) -> list[str]:
        """A matrix class's operator() gives a reference, and its caller cannot tell from what array."""
        names = ending.local_names()
        size = ir.Operand("ptr", tuple(self.function.qualifiers), "").dereferenceable
        if not size or not names or not self.is_element(names[0]):
            return []
        return self.bounds(names[0], str(size), How.RETURNS, ending.location)[0]

    def is_element(self, pointer: str) -> bool:
        is_indexed = any(map(is_variable_index, self.pointers.steps_to(pointer)))
        return is_indexed or self.indexing_call(pointer) is not None

    def stretch(self, call: ir.Instruction, stretch: Stretch) -> list[str]:
        if len(call.operands) <= max(stretch.factors):
            return []  # a function of the learner's own, with the same name
        address, lines = call.operands[stretch.pointer].value, []
        size, *factors = (call.operands[index].value for index in stretch.factors)
        for factor in factors:
            lines.append(
                f"{(product := self.function.new_name('size'))} = mul i64 {size}, {factor}"
            )
            size = product
        is_one_value = call.attachment("tbaa.struct") is not None
        tests, site = self.bounds(address, size, stretch.how, call.location, is_one_value)
        # A variable's own bytes are not tested, so a struct counts as used when it is put in one.
        fills_a_variable = self.is_plain_variable(self.pointers.root(call.operands[0].value))
        if tests and stretch.uses_values:
            tests.append(f"call void @__course_reads_all(ptr {address}, i64 {size}, i32 {site})")
        elif tests and stretch.how == How.READS and is_one_value and fills_a_variable:
            tests.append(self.use(address, size, site, is_float=True))
        return lines + tests

    def is_plain_variable(self, address: str) -> bool:
        is_variable = self.pointers.alloca(address) or address.startswith("@")
        return bool(is_variable) and address not in self.sizes

    def indexing_call(self, pointer: str) -> ir.Instruction | None:
        """The call of a container's operator[] that a pointer is computed from."""
        call = self.pointers.definitions.get(self.pointers.root(pointer))
        callee = call.callee if call and call.is_call else ""
        return call if VECTOR_INDEX.fullmatch(callee) or ARRAY_INDEX.fullmatch(callee) else None

    def bounds(
        self, address: str, size: str, how: How, location: str | None, is_one_value: bool = True
    ) -> tuple[list[str], int]:
        """The tests of where an access goes, and its site."""
        steps, root = self.pointers.steps_to(address), self.pointers.root(address)
        call = self.indexing_call(address)
        # An expression such as `m.rows[i][j]` starts where its last subscript is placed.
        subscripts = [each for each in (*steps, call) if each and not is_member(each)]
        if subscripts and is_one_value:
            location = subscripts[0].location or location
        lines, site = [], CURRENT_SITE

        def test(name: str, where: str, bounds: Bounds) -> None:
            nonlocal site
            site = self.new_site(location, bounds)
            what = f"ptr {address}, i64 {size}, i32 {site}, i32 {how}"
            lines.append(f"call void @course.{name}({where}, {what})")

        if is_one_value and (member := member_array(steps)):
            test("within", f"ptr {member.address}, i64 {size_of(member.type)}", Bounds.MEMBER)
        if call and is_one_value and VECTOR_INDEX.fullmatch(call.callee):
            test("in_vector", f"ptr {call.operands[0].value}", Bounds.VECTOR)
        elif call and is_one_value:
            array = call.operands[0]
            test("within", f"ptr {array.value}, i64 {array.dereferenceable}", Bounds.MEMBER)
        elif root in self.sizes:
            test("within", f"ptr {root}, i64 {self.sizes[root]}", Bounds.ARRAY)
        elif self.is_element(self.pointers.variable_behind(root)):
            test("check_row", f"ptr {root}", Bounds.ARRAY)
        elif not self.is_plain_variable(root):
            recent = self.function.new_name("recent")
            self.own_recent = self.own_recent or self.function.new_name("recent")
            lines.append(
                f"{recent} = getelementptr ptr, ptr {self.own_recent}, i64 {self.recent.count}"
            )
            self.recent.count += 1
            test("check", f"ptr {recent}, ptr {self.bases.of(address)}", Bounds.ARRAY)
        return lines, site


def is_member(step: ir.Instruction) -> bool:
    return step.opcode == "getelementptr" and picks_a_member(step)


def member_array(steps: list[ir.Instruction]) -> ir.Instruction | None:
    """The step into an array that is a member of a struct. One of a single element may be open-ended."""
    for step, earlier in itertools.pairwise(steps):
        shape, _ = ir.array_shape(step.type)
        if shape and shape[0] > 1 and len(step.operands) > 2 and picks_a_member(earlier):
            return step
    return None
