"""Works out what the pointers in a host function point at, which LLVM IR does not say."""

from course.blas.datatypes import BLAS_TYPES, DataType
from course.cuda import ir
from course.cuda.debuginfo import DebugInfo, Type, Variable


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


class Pointers:
    """Each is known by its value as an operand, such as "%x" or "@table"."""

    def __init__(
        self, function: ir.Function, debug: DebugInfo, global_variables: dict[str, Variable]
    ) -> None:
        self.function, self.debug = function, debug
        self.definitions = function.definitions()
        self.variables = dict(global_variables)  # by their addresses
        self.parameters: dict[str, int] = {}  # the position of each, likewise
        for record in function.instructions("#dbg_declare"):
            address, key, _ = record.declaration
            self.variables[address] = debug.variable(key)
            if debug.is_parameter(key):
                self.parameters[address] = int(debug.node(key)["arg"]) - 1

    def name(self, address: str) -> str:
        return self.variables[address].name if address in self.variables else ""

    def target(self, pointer: str) -> Type | None:
        """What a pointer points at. IR has no pointer casts, so this sees through them."""
        if pointer in self.variables:
            return self.variables[pointer].type
        made = self.made_by(pointer)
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

    def made_by(self, pointer: str) -> ir.Instruction | None:
        return self.definitions.get(pointer) or ir.Instruction.from_constant(pointer)

    def steps_to(self, pointer: str) -> list[ir.Instruction]:
        """The `getelementptr`s that compute a pointer, the last first."""
        steps = []
        while (step := self.made_by(pointer)) and step.opcode == "getelementptr":
            steps.append(step)
            pointer = step.address
        return steps

    def root(self, pointer: str) -> str:
        """The pointer that those steps start from."""
        steps = self.steps_to(pointer)
        return steps[-1].address if steps else pointer

    def variable_behind(self, pointer: str) -> str:
        """The address of the variable that a pointer was just loaded from, if it was."""
        made = self.definitions.get(pointer)
        return made.address if made and made.opcode == "load" else ""

    def holder_of(self, pointer: str) -> str:
        """The address at which a new pointer is first stored, if it is."""
        stores = self.function.instructions("store")
        return next((each.address for each in stores if each.operands[0].value == pointer), "")

    def alloca(self, pointer: str) -> ir.Instruction | None:
        made = self.definitions.get(pointer)
        return made if made and made.opcode == "alloca" else None

    def is_one_variable(self, pointer: str) -> bool:
        """Is it the address of a local variable that is not an array?"""
        variable = self.variables.get(pointer)
        return bool(variable and not variable.type.shape and self.alloca(pointer))

    def may_be_invalid(self, pointer: str) -> bool:
        """The address of a variable is not. A computed one, or one made from a number, may be."""
        if pointer in self.definitions:
            return self.alloca(pointer) is None
        return self.root(pointer).startswith(("null", "inttoptr"))
