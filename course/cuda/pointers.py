"""Works out what the pointers in a host function point at, which LLVM IR does not say."""

from course.blas.datatypes import BLAS_TYPES, DataType
from course.cuda import ir
from course.cuda.debuginfo import DebugInfo, Type


def alias_name(row: DataType) -> str:
    """What type-based alias analysis calls a pointer to this type. A struct's name is mangled."""
    return f"p1 _ZTS{len(row.struct)}{row.struct}" if row.struct else f"p1 {row.word}"


ALIAS_TYPES = {alias_name(row): Type(row.word, row.size, row.code) for row in BLAS_TYPES}
# Arithmetic on a pointer to one of these leaves it a pointer to the same.
ELEMENTS = {"ptr", *(row.llvm for row in BLAS_TYPES)}


def picks_a_member(element: ir.Instruction) -> bool:
    """A `getelementptr` has an index for the pointer and one for each extent. Any more are for structs."""
    shape, _ = ir.array_shape(element.type)
    _address, *indices = element.operands
    return len(indices) > 1 + len(shape)


def constant_base(pointer: str) -> str:
    """What a constant address is computed from. Any other pointer is its own base."""
    while (step := ir.Instruction.from_constant(pointer)) and step.opcode == "getelementptr":
        pointer = step.address
    return pointer


class Pointers:
    """Each is known by its value as an operand, such as "%x" or "@table"."""

    def __init__(
        self, function: ir.Function, debug: DebugInfo, global_types: dict[str, Type]
    ) -> None:
        self.function, self.debug = function, debug
        self.definitions = function.definitions()
        self.variable_types = dict(global_types)
        for record in function.instructions("#dbg_declare"):
            address, key, _ = record.declaration
            self.variable_types[address] = debug.variable(key).type

    def target(self, pointer: str) -> Type | None:
        """What a pointer points at. IR has no pointer casts, so this sees through them."""
        if pointer in self.variable_types:
            return self.variable_types[pointer]
        made = self.definitions.get(pointer) or ir.Instruction.from_constant(pointer)
        if made is None:
            return None
        if made.opcode == "getelementptr":
            is_constant = (
                pointer not in self.definitions
            )  # then its base is a global, of known type
            keeps_type = is_constant or ir.array_shape(made.type)[1] in ELEMENTS
            return self.target(made.address) if keeps_type and not picks_a_member(made) else None
        if made.opcode == "load" and made.type == "ptr":
            return self.target_of_accessed(made)
        if made.is_call and (returned := self.debug.return_type(made.callee)):
            return returned.target
        return None

    def target_once_stored(self, pointer: str) -> Type | None:
        """New memory has no type, so go by the variable that first holds its address."""
        for store in self.function.instructions("store"):
            if store.operands[0].value == pointer:
                return self.target_of_accessed(store)
        return None

    def target_of_accessed(self, access: ir.Instruction) -> Type | None:
        """What the pointer that is loaded or stored points at."""
        if holder := self.target(access.address):
            return holder.target
        if tag := access.attachment("tbaa"):
            metadata = self.debug.module.metadata
            _outer_type, accessed_type, *_ = metadata.members(tag)
            return ALIAS_TYPES.get(metadata.label(accessed_type))
        return None

    def alloca(self, pointer: str) -> ir.Instruction | None:
        made = self.definitions.get(pointer)
        return made if made and made.opcode == "alloca" else None

    def is_one_variable(self, pointer: str) -> bool:
        """Is it the address of a local variable that is not an array?"""
        kind = self.variable_types.get(pointer)
        return kind is not None and not kind.shape and self.alloca(pointer) is not None

    def may_be_invalid(self, pointer: str) -> bool:
        """The address of a variable is not. A computed one, or one made from a number, may be."""
        if pointer in self.definitions:
            return self.alloca(pointer) is None
        return constant_base(pointer).startswith(("null", "inttoptr"))
