"""The reader takes LLVM IR apart, gives it back unchanged, and refuses what it cannot read."""

import functools

import llvmlite.binding as llvm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.cuda import compiler, ir, toolchain, units
from course.cuda.ir.syntax import split
from course.cuda.source import Source
from course.errors import ToolError

SOURCE = Source(r"""
#include <stdexcept>
#include <vector>
float größe[4][4];
const char* text = "a ) ] } \" , !dbg !1\n}\ndefine @f( %x";
struct Big { float v[9]; virtual int f() { return 1; } };
typedef float four __attribute__((ext_vector_type(4)));
__global__ void k(four* x, int n) {
    __shared__ float tile[4][4];
    float é[4] = {};
    switch (n) { case 1: é[n] = tile[1][2]; break; case 7: x[0] += x[1]; }
    asm volatile("mov.b32 %0, %0; // ), \" [ {" : "+r"(n));
    printf("%f ) \"", é[n]);
}
int main(int n, char**) try {
    std::vector<float> v(n);
    if (n > 1) goto énd;
    (new Big)->f(), ((void (*)())16)(), __atomic_store_n(&n, 1, 5);
énd:
    throw std::runtime_error(text + int(größe[1][n]));
} catch (const std::exception&) { return 1; } catch (...) { return 2; }
""")


@pytest.fixture(scope="module", params=["device", "optimised", "host"])
def real(request, tmp_path_factory):
    """The text of what clang printed last."""
    printed, zig = [], toolchain.zig

    def record(*arguments, **options):
        printed.append(zig(*arguments, **options))
        return printed[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(toolchain, "zig", record)
        if request.param == "host":
            units.host_ir(units.whole(SOURCE), tmp_path_factory.mktemp("host"), b"", "-g")
        else:
            code, _ = compiler.front_end(units.whole(SOURCE), 80)
        if request.param == "optimised":
            compiler.optimise(code, 80)
    return printed[-1].stdout


def has_parts(instruction):
    return instruction.is_call or instruction.opcode in ("load", "store", "alloca", "getelementptr")


def test_real_ir_comes_back_byte_for_byte(real):
    module = ir.Module(real)
    assert str(module) == real
    operands = [
        (operand, instruction)
        for function in module.definitions
        for instruction in filter(has_parts, function.instructions())
        for operand in instruction.operands
    ]
    assert operands and all(str(operand) in each.text for operand, each in operands)
    assert str(module) == real


def test_llvm_reads_the_same_structure(real):
    ours, theirs = ir.Module(real), llvm.parse_assembly(real)
    names = ["" if g.name.isdigit() else g.name for g in ours.globals]  # LLVM numbers the nameless
    assert names == [g.name for g in theirs.global_variables]
    assert [f.name for f in ours.functions] == [f.name for f in theirs.functions]
    for function, expected in zip(ours.functions, theirs.functions, strict=True):
        assert function.is_definition != expected.is_declaration
        assert len(function.parameter_types) == len(list(expected.arguments))
        for block, expected_block in zip(function.blocks, expected.blocks, strict=True):
            instructions = [i for i in block.instructions if not i.opcode.startswith("#dbg_")]
            for found, wanted in zip(instructions, expected_block.instructions, strict=True):
                assert found.opcode == wanted.opcode
                has_bundle = found.is_call and found.callee == "llvm.assume"
                if has_parts(found) and found.opcode != "alloca" and not has_bundle:
                    # LLVM counts the callee, and the two labels of an `invoke`, as operands.
                    extra = {"call": 1, "invoke": 3}.get(found.opcode, 0)
                    assert len(found.operands) + extra == len(list(wanted.operands))
                if found.is_call and found.callee:
                    assert found.callee == list(wanted.operands)[-1].name


def test_an_edit_changes_only_its_own_line(real):
    module = ir.Module(real)
    store = next(s for f in module.definitions for s in f.instructions("store"))
    before = store.text
    store.set_align(256)
    lines = zip(real.split("\n"), str(module).split("\n"), strict=True)
    assert [pair for pair in lines if pair[0] != pair[1]] == [(before, store.text)]
    assert store.align == 256


ROW = "getelementptr inbounds ([4 x [4 x float]], ptr addrspacecast (ptr addrspace(3) @t to ptr), i64 0, i64 1)"
# text: result, opcode, type, each operand's type and value, alignment, location
INSTRUCTIONS = {
    '%"a, b)" = load volatile <4 x float>, ptr addrspace(3) %"\\C3\\A9", align 16, !dbg !4, !tbaa !5':
        ('%"a, b)"', "load", "<4 x float>", [("ptr addrspace(3)", '%"\\C3\\A9"')], 16, "!4"),
    f"store float 1.000000e+00, ptr {ROW}, align 4":
        ("", "store", "float", [("float", "1.000000e+00"), ("ptr", ROW)], 4, None),
    "store <2 x i32> <i32 1, i32 2>, ptr %0, align 8":
        ("", "store", "<2 x i32>", [("<2 x i32>", "<i32 1, i32 2>"), ("ptr", "%0")], 8, None),
    "store <2 x i32> splat (i32 1), ptr null, align 8":
        ("", "store", "<2 x i32>", [("<2 x i32>", "splat (i32 1)"), ("ptr", "null")], 8, None),
    'store atomic i32 %1, ptr %p syncscope("block") seq_cst, align 4, !dbg !9':
        ("", "store", "i32", [("i32", "%1"), ("ptr", "%p")], 4, "!9"),
    '%e = getelementptr inbounds nuw { %struct.A, %"class.B<int, 2>" }, ptr %p, i32 0, i32 1':
        ("%e", "getelementptr", '{ %struct.A, %"class.B<int, 2>" }', [("ptr", "%p"), ("i32", "0"), ("i32", "1")], None, None),
    "%v = alloca <{ i8, float }>, i64 %n, align 1":
        ("%v", "alloca", "<{ i8, float }>", [("i64", "%n")], 1, None),
}  # fmt: skip


@pytest.mark.parametrize("text", INSTRUCTIONS)
def test_memory_instructions(text):
    i = ir.Instruction.new(text)
    operands = [(operand.type, operand.value) for operand in i.operands]
    assert (i.result, i.opcode, i.type, operands, i.align, i.location) == INSTRUCTIONS[text]


# text: callee, the arguments' values, location
CALLS = {
    "%r = tail call i32 (ptr, ...) @printf(ptr noundef @.str, double %x) #3, !dbg !7": ("printf", ["@.str", "%x"], "!7"),
    'call void @"s\\C3\\BCm(a)"(ptr byval(%"class.F<void (*)(int)>") align 8 %f)': ("süm(a)", ["%f"], None),
    '%r = call %"class.F<void (*)(int)>" @make()': ("make", [], None),
    "%r = call dereferenceable_or_null(8) ptr @f(i64 8)": ("f", ["8"], None),
    f"call void %pointer(ptr align 4 {ROW}, i1 false)": ("", [ROW, "false"], None),
    "call void inttoptr (i64 16 to ptr)(i32 1)": ("", ["1"], None),
    '%r = call i32 asm "@p bra(x), !dbg !1 [", "=r,0"(i32 %n) nounwind memory(none)': ("", ["%n"], None),
    'call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16) ], !dbg !2': ("llvm.assume", ["true"], "!2"),
    "%r = invoke ptr @_Znwm(i64 noundef 8) #2\n          to label %on unwind label %pad, !dbg !3": ("_Znwm", ["8"], "!3"),
}  # fmt: skip


@pytest.mark.parametrize("text", CALLS)
def test_calls(text):
    call = ir.Instruction.new(text)
    assert (call.callee, [each.value for each in call.operands], call.location) == CALLS[text]


def test_a_constant_expression_reads_as_an_instruction():
    row = ir.Instruction.from_constant(ROW)
    assert (row.opcode, ir.array_shape(row.type)) == ("getelementptr", ((4, 4), "float"))
    assert ir.Instruction.from_constant(row.address).opcode == "addrspacecast"
    assert ir.Instruction.from_constant('@"f (x)"') is None


def test_a_string_is_not_mistaken_for_what_follows_it():
    text = '@"a b" = internal addrspace(3) constant [20 x i8] c", align 2, !dbg !1 )"'
    (bare,), (full,) = ir.Module(text).globals, ir.Module(f"{text}, align 4, !dbg !8").globals
    assert (bare.name, bare.type, bare.is_shared) == ("a b", "[20 x i8]", True)
    assert (bare.align, bare.attachment("dbg")) == (None, None)
    full.set_align(16)
    assert (str(full), full.attachment("dbg")) == (f"{text}, align 16, !dbg !8", "!8")


def test_metadata():
    record = '!DIFile(filename: "a, line: 2 \\22\\C3\\A9)", expr: !DIExpression(A, 4), line: 7)'
    nodes = ir.Module(f'\n!0 = {record}\n!1 = distinct !{{!"x, y}}", null, !0}}\n').metadata
    assert nodes.fields("!0") == {"filename": 'a, line: 2 "é)', "expr": "!DIExpression(A, 4)", "line": "7"}  # fmt: skip
    assert (nodes.members("!1"), nodes.label("!1")) == (['!"x, y}"', "null", "!0"], "x, y}")
    nodes.set_field("!0", "line", "8")
    assert nodes.fields("!0")["line"] == "8" and record.replace("7", "8") in str(nodes)


def test_what_is_put_first_in_a_block_follows_its_phis():
    text = 'define void @f() {\nentry:\n  br label %"é 1"\n\n"é 1":  ; preds = %entry\n  %x = phi i32 [ 0, %entry ]\n  ret void\n}'
    module = ir.Module(text)
    module.functions[0].block('%"é 1"').prepend([ir.Instruction.new("%y = add i32 %x, 1")])
    assert str(module) == text.replace("  ret", "  %y = add i32 %x, 1\n  ret")


def test_a_new_name_is_new_even_after_the_module_is_read_again():
    text = "define void @f() {{\n  {} = add i32 1, 1\n  ret void\n}}"
    first = ir.Module(text.format("%x")).functions[0].new_name("copy")
    assert ir.Module(text.format(first)).functions[0].new_name("copy") != first


@pytest.mark.parametrize(
    "text",
    [
        "%x = load newflag float, ptr %p, align 4",
        "%x = load float, ptr %p",
        "%x = load float, ptr %p, align 4, extra",
        "store float 1.0, ptr newexpression (ptr @g), align 4",
        "store float 1.0, ptr, align 4",
        "%x = getelementptr [4 x float, ptr %p, i64 0",
        '%x = alloca %"unclosed, align 4',
        "call void @f",
        "call void @f(%x)",
        "%x = fadd float %a, %b",
        "= 3",
    ],
)
def test_what_cannot_be_taken_apart_is_an_error(text):
    with pytest.raises(ToolError, match="cannot read"):
        _ = ir.Instruction.new(text).operands


@pytest.mark.parametrize(
    "text", ["define void @f() {\n  ret void", "declare void f()", "@g = i32 0", "attributes #0"]
)
def test_a_damaged_module_is_an_error(text):
    with pytest.raises(ToolError, match="cannot read"):
        ir.Module(text)


QUOTED = st.text(" ,()[]{}<>%@!#=:a", min_size=1, max_size=8).map('"{}"'.format)
NAMES = st.sampled_from(["x", "0", "a.addr", "load", "align", "-$_"]) | QUOTED
TYPES = st.recursive(
    st.sampled_from(["float", "i8", "ptr", "ptr addrspace(3)", "<4 x half>"]) | NAMES.map("%{}".format),
    lambda inner: inner.map("[2 x {}]".format)
    | st.lists(inner, min_size=1, max_size=3).map(", ".join).flatmap(lambda s: st.sampled_from([f"{{ {s} }}", f"<{{ {s} }}>"])),
    max_leaves=4,
)  # fmt: skip
POINTERS = st.recursive(
    NAMES.map("%{}".format) | NAMES.map("@{}".format) | st.just("inttoptr (i64 16 to ptr)"),
    lambda inner: st.builds("getelementptr inbounds nuw ({}, ptr {}, i64 1)".format, TYPES, inner),
    max_leaves=3,
)
ATTRIBUTES = st.sampled_from([(), ("noundef",), ("align", "16", "dereferenceable(8)")])
ARGUMENTS = st.lists(st.builds(functools.partial(ir.Operand, "ptr"), ATTRIBUTES, POINTERS), max_size=3)  # fmt: skip


@settings(max_examples=150)
@given(NAMES, TYPES, POINTERS, NAMES, ARGUMENTS)
def test_what_is_written_is_what_is_read(name, type_, pointer, callee, arguments):
    listed = ", ".join(map(str, arguments))
    text = f"""define {type_} @{callee}({type_} %p) #0 !dbg !1 {{
{name}:
  %{name} = load {type_}, ptr {pointer}, align 4, !dbg !2
    #dbg_declare(ptr %{name}, !3, !DIExpression(DW_OP_plus_uconst, 4), !4)
  %r = invoke {type_} @{callee}({listed})
          to label %{name} unwind label %pad, !dbg !5
}}
"""
    module = ir.Module(text)
    (function,) = module.functions
    assert (function.name, function.subprogram) == (callee.strip('"'), "!1")
    assert (function.return_type, function.parameter_types) == (type_, [type_])
    load, record, call = function.block(f"%{name}").instructions
    assert (load.result, load.type, load.address, load.align) == (f"%{name}", type_, pointer, 4)
    assert record.declaration == (f"%{name}", "!3", "!4")
    assert (call.callee, list(call.operands)) == (function.name, arguments)
    assert (load.location, call.location, call.normal_label) == ("!2", "!5", f"%{name}")
    assert split(f"{listed}) #0, !dbg !1") == list(map(str, arguments))
    call.set_arguments(arguments)
    assert str(module) == text
