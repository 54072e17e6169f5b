"""Follows each host pointer back to the one that it was computed from, which says what array was meant.

After `float* row = a + i * n`, the base of `row[j]` is `a`, however far away the row is. So a pointer
variable that is given a computed value gets a twin, which holds its base. The optimiser keeps both in registers.
"""

from course.cuda import ir
from course.cuda.pointers import Pointers


class Bases:
    def __init__(self, pointers: Pointers) -> None:
        self.function, self.pointers = pointers.function, pointers
        self.twins = {address: self.function.new_name("base") for address in self.moving_pointers()}
        # For each load of such a variable, the load of its twin
        self.loaded = {
            load.result: self.function.new_name("base")
            for load in (self.function.instructions("load") if self.twins else [])
            if load.address in self.twins
        }

    def moving_pointers(self) -> list[str]:
        """Only variables that nothing else can change, since their address is never taken."""
        stores = [each for each in self.function.instructions("store") if each.type == "ptr"]
        found = {
            store.address: None
            for store in stores
            if self.pointers.steps_to(store.operands[0].value)
            and (alloca := self.pointers.alloca(store.address))
            and alloca.type == "ptr"
        }
        for each in self.function.instructions() if found else []:
            if each.opcode in ("load", "store") and each.type == "ptr":
                escaping = [each.operands[0].value] if each.opcode == "store" else []
            elif each.is_call and each.callee.startswith("llvm.lifetime"):
                escaping = []
            else:
                escaping = [] if each.opcode == "#dbg_declare" else each.local_names()
            for name in escaping:
                found.pop(name, None)
        return list(found)

    def of(self, pointer: str) -> str:
        root = self.pointers.root(pointer)
        return self.loaded.get(root, root)

    def keep_twins(self) -> None:
        edits: ir.Edits = {}
        for each in self.function.instructions("load", "store") if self.twins else []:
            if twin := self.twins.get(each.address):
                if each.opcode == "load":
                    line = f"{self.loaded[each.result]} = load ptr, ptr {twin}, align 8"
                else:
                    line = f"store ptr {self.of(each.operands[0].value)}, ptr {twin}, align 8"
                edits[each] = [each, ir.Instruction.new(line)]
        self.function.edit(edits)
        for twin in self.twins.values():
            first = [f"{twin} = alloca ptr, align 8", f"store ptr null, ptr {twin}, align 8"]
            self.function.blocks[0].prepend([ir.Instruction.new(line) for line in first])
