"""Edits LLVM IR to check each inner index, such as the `x` of `tile[y][x]`, against its own size.

The simulator sees only addresses, and `tile[y][16]` has the same one as `tile[y + 1][0]`. An index is
checked where the element is itself loaded or stored, so taking an address or casting it stays legal.

A check must not change the code around it, or counts and roundings would differ from a GPU's. So it
passes through the optimiser as an annotation, which weighs nothing and does not branch. Only those
that may still fail afterwards become the made-up PTX instruction `row`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from course.cuda import ir
from course.cuda.debuginfo import DebugInfo, number_of

ANNOTATION = "llvm.annotation.i64.p0"
DECLARATIONS = f"""
declare i64 @{ANNOTATION}(i64, ptr, ptr, i32)
attributes #9998 = {{ nomerge }}
"""
ACTIONS = ("reads", "writes", "updates", "uses")
READS, WRITES, UPDATES, USES = range(len(ACTIONS))
SPACES = ("", "global", "shared", "constant", "local")
ADDRESS_SPACES = {"addrspace(1)": "global", "addrspace(3)": "shared", "addrspace(4)": "constant"}
# A check's role. `tile[0][i]` may be meant to reach the whole tile, and is taken so if `i` goes
# further than a slip of one would take it. So it has two checks.
PLAIN, FIRST_ROW, FLATTENING = range(3)
WIDE_COPY, WIDE_BYTES = "<4 x i32>", "16"  # what alignment.py makes of a float4's copy


class RowCheck(NamedTuple):
    """What a `row` instruction says about itself, after the stray index and the index before it."""

    variable: int = 0  # the number of its debug information, or 0
    space: int = 0  # in SPACES
    action: int = 0  # in ACTIONS
    size: int = 0  # that the index must stay below
    before: int = 0  # how many indices come before this one
    after: int = 0
    is_member: int = 0  # the array is inside a struct
    role: int = 0


class Index(NamedTuple):
    value: str
    size: int | None  # None for the index of a pointer


class Root(NamedTuple):
    key: str  # of a variable's debug information
    space: str = ""


class RowFinder:
    def __init__(
        self, function: ir.Function, debug: DebugInfo, globals_: dict[str, tuple[Root, str]]
    ) -> None:
        self.function, self.debug, self.globals = function, debug, globals_
        self.definitions = function.definitions()
        declarations = (record.declaration for record in function.instructions("#dbg_declare"))
        self.locals = {address: key for address, key, _ in declarations}

    def source_of(self, value: str, opcode: str = "getelementptr") -> ir.Instruction | None:
        found = self.definitions.get(value) or ir.Instruction.from_constant(value)
        return found if found and found.opcode == opcode else None

    def root_of(self, address: str) -> Root:
        """The variable that an address starts from: an array, a struct or a pointer."""
        while step := self.source_of(address):
            address = step.address
        if found := self.globals.get(address):
            return found[0]
        if load := self.source_of(address, "load"):
            return Root(self.locals.get(load.address, ""))
        is_local = self.source_of(address, "alloca")
        return Root(self.locals.get(address, ""), "local" if is_local else "")

    def indices_of(self, element: ir.Instruction) -> tuple[list[Index], bool]:
        """The subscripts that end in `element`, from the first, and whether the array is a member."""
        indices: list[Index] = []
        step: ir.Instruction | None = element
        while step and is_subscript(step):
            shape, _ = ir.array_shape(step.type)
            indices.insert(0, Index(step.operands[2].value, shape[0]))
            array, address, step = step.type, step.address, self.source_of(step.address)
            if step and is_member(step):
                return indices, True
            if step and len(step.operands) == 2 and step.type == array:
                return [Index(step.operands[1].value, None), *indices], False
            if not step and (found := self.globals.get(address)):
                # clang leaves out a global array's leading subscripts where they are 0.
                whole, _ = ir.array_shape(found[1])
                omitted = whole[: -len(shape)] if whole[-len(shape) :] == shape else ()
                return [*(Index("0", size) for size in omitted), *indices], False
            if step and is_subscript(step) and element_type(step.type) != array:
                break  # a cast
        return indices, False

    def element_behind(self, address: str, moved: str) -> ir.Instruction | None:
        """The subscript whose element is accessed, whole or by a member, and not through a cast.

        `moved` is the type that is accessed, or a number of bytes, or empty where neither is known.
        """
        step = self.source_of(address)
        while step and is_member(step):
            moved, step = step.type, self.source_of(step.address)
        if not step or not is_subscript(step):
            return None
        element = element_type(step.type)
        if moved.isdigit():
            key = self.root_of(address).key
            kind = self.debug.variable(key).type if key else None
            is_one_element = kind and (kind.target or kind).size == int(moved)
            return step if is_one_element and element.startswith("%") else None
        return step if moved in (element, "") else None

    def checks(self, address: str, moved: str, action: int, location: str) -> list[ir.Instruction]:
        element = self.element_behind(address, moved)
        if not element:
            return []
        indices, in_struct = self.indices_of(element)
        root, added = self.root_of(address), []
        for position, (index, size) in enumerate(indices):
            # An array's first index is checked with its bounds. One of size 1 may end a struct
            # that is allocated with room for more.
            if not size or (position == 0 and (not in_struct or size == 1)):
                continue
            if index.isdigit() and int(index) < size:
                continue
            check = RowCheck(
                number_of(root.key) if root.key else 0,
                SPACES.index(root.space),
                action,
                size,
                before=position,
                after=len(indices) - position - 1,
                is_member=int(in_struct),
            )
            row = indices[position - 1].value if position else "0"
            if position and all(each.value == "0" for each in indices[:position]):
                tests = {FIRST_ROW: "uge", FLATTENING: "sgt"}
            else:
                tests = {PLAIN: "uge"}
            for role, test in tests.items():
                added += self.annotation(check._replace(role=role), test, index, row, location)
        return added

    def annotation(
        self, check: RowCheck, test: str, index: str, row: str, location: str
    ) -> list[ir.Instruction]:
        """It holds the index if that is outside, and otherwise 0, which never is."""
        outside, stray, short, kept = map(self.function.new_name, ["out", "stray", "row", "kept"])
        lines = [
            f"{outside} = icmp {test} i64 {index}, {check.size}",
            f"{stray} = select i1 {outside}, i64 {index}, i64 0",
            f"{short} = trunc i64 {row} to i32",
            f"{kept} = call i64 @{ANNOTATION}(i64 {stray}, ptr null, ptr null, i32 {short}) #9998",
        ]
        added = [ir.Instruction.new(line, location) for line in lines]
        added[-1].annotate(", ".join(map(str, check)))
        return added


def is_subscript(step: ir.Instruction) -> bool:
    indices = step.operands[1:]
    is_of_array = step.type.startswith("[") and len(indices) == 2
    return is_of_array and indices[0].value == "0" and indices[1].type == "i64"


def element_type(array: str) -> str:
    """`[3 x float]`, for `[2 x [3 x float]]`."""
    return array.partition(" x ")[2].removesuffix("]")


def is_member(step: ir.Instruction) -> bool:
    return step.type.startswith("%") and len(step.operands) == 3


def accesses_of(instruction: ir.Instruction) -> Iterator[tuple[str, str, int]]:
    """Each address that it accesses, with what it moves there and its action."""
    if not instruction.is_call:
        moved = WIDE_BYTES if instruction.type == WIDE_COPY else instruction.type
        yield instruction.address, moved, READS if instruction.opcode == "load" else WRITES
    elif instruction.callee.startswith("llvm.memcpy"):
        to, source, size, _ = instruction.operands
        yield to.value, size.value, WRITES
        yield source.value, size.value, READS
    elif "atomic" in instruction.callee and instruction.operands:
        yield instruction.operands[0].value, "", UPDATES
    else:
        for argument in instruction.operands:
            for attribute in argument.attributes:
                if attribute.startswith("dereferenceable"):  # a reference, or `this`
                    yield argument.value, attribute.partition("(")[2].rstrip(")"), USES


def check_rows(module: ir.Module, debug: DebugInfo) -> None:
    keys = debug.global_keys()
    globals_ = {}  # each one's root and type, by its address as an operand spells it
    for variable in module.globals:
        for space in ADDRESS_SPACES.keys() & variable.qualifiers:
            address = f"addrspacecast (ptr {space} {variable.value} to ptr)"
            globals_[address] = Root(keys.get(variable, ""), ADDRESS_SPACES[space]), variable.type
    for function in module.definitions:
        finder, edits = RowFinder(function, debug, globals_), ir.Edits()
        for instruction in function.instructions("load", "store", "call"):
            if location := instruction.location:
                for address, moved, action in accesses_of(instruction):
                    if checks := finder.checks(address, moved, action, location):
                        edits[instruction] = checks + edits.get(instruction, [instruction])
        function.edit(edits)
    module.add(DECLARATIONS)


def keep_open_checks(module: ir.Module) -> None:
    """After the optimiser. An unrolled loop repeats a check, and once in a block is enough."""
    for function in module.definitions:
        edits: ir.Edits = {call: [] for call in function.calls(ANNOTATION)}
        for block in function.blocks if edits else []:
            made = set()
            for call in filter(edits.__contains__, block.instructions):
                stray, _, _, row = call.operands
                label = call.attachment("annotation")
                if not label or stray.value in ("0", "poison", "undef"):
                    continue
                numbers = module.metadata.label(label)
                key = stray.value, RowCheck(*map(int, numbers.split(","))).role
                if key not in made:
                    made.add(key)
                    asm = f'asm sideeffect "row $0, $1, {numbers};", "l,r"'
                    line = f"call void {asm}(i64 {stray.value}, i32 {row.value}) #9997"
                    edits[call] = [ir.Instruction.new(line, call.location)]
        function.edit(edits)
    module.add("attributes #9997 = { nounwind willreturn memory(inaccessiblemem: write) }")
