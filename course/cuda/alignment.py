"""Edits device code, as LLVM IR, so that its accesses are as wide as nvcc would make them.

clang goes by the alignment of the array behind a cast pointer, and splits a wide access into narrow
ones. That hides a fault that a GPU would have. The alias tags say which type the source used.
"""

from course.cuda import ir

BYTES = {"i16": 2, "half": 2, "i32": 4, "float": 4, "i64": 8, "double": 8}
VECTOR_BYTES = 16


def align_vectors(module: ir.Module) -> None:
    """Make `*(float4*)&tile[i]` one wide access."""
    # The members of the vector types may alias anything, so they have the tag of `char`.
    char = module.metadata.find_tuple('!"omnipotent char"')
    char_tag = char and module.metadata.find_tuple(char, char, "i64 0")
    if not char_tag:
        return
    for function in module.definitions:
        for copy in function.calls("llvm.memcpy"):
            layout = copy.attachment("tbaa.struct")
            if not layout or not is_vector(module.metadata.members(layout), char_tag):
                continue
            to, source, size, volatile = copy.operands
            if size.value in ("8", "16") and volatile.value == "false":
                align = int(size.value)
                copy.set_arguments([to.aligned(align), source.aligned(align), size, volatile])
    for variable in module.globals:
        if variable.is_shared and variable.align in (1, 2, 4, 8):
            variable.set_align(VECTOR_BYTES)


def is_vector(layout: list[str], char_tag: str) -> bool:
    """A struct's layout lists an offset, a size and a tag for each member."""
    sizes, tags = layout[1::3], layout[2::3]
    are_numbers = set(sizes) <= {"i64 2", "i64 4", "i64 8"}
    return len(tags) in (2, 4) and are_numbers and set(tags) == {char_tag}


def align_scalars(module: ir.Module) -> None:
    """The same for `*(float*)&bytes[i]`. A packed struct's members stay unaligned."""
    for function in module.definitions:
        for access in function.instructions("load", "store"):
            type_, _, align = access.parts
            if align and align < BYTES.get(type_, 1) and (tag := access.attachment("tbaa")):
                outer_type, accessed_type, *_ = module.metadata.members(tag)
                if outer_type == accessed_type:  # so it is not a member
                    access.set_align(BYTES[type_])


def widen_copies(module: ir.Module) -> None:
    """Copy a float4 in one 16-byte access. LLVM would make two of 8 bytes."""
    for function in module.definitions:
        edits: ir.Edits = {}
        for copy in function.calls("llvm.memcpy", "llvm.memmove"):
            to, source, size, volatile = copy.operands
            is_aligned = to.align == source.align == VECTOR_BYTES
            if is_aligned and size.value == str(VECTOR_BYTES) and volatile.value == "false":
                value = function.new_name("copy")
                load = f"{value} = load <4 x i32>, {source.type} {source.value}, align 16"
                store = f"store <4 x i32> {value}, {to.type} {to.value}, align 16"
                edits[copy] = [ir.Instruction.new(text, copy.location) for text in (load, store)]
        function.edit(edits)
