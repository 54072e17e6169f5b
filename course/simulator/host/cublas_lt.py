"""Serves cuBLASLt's matmul: reads its descriptors into a call, which is then checked as gemm's is."""

from dataclasses import dataclass
from typing import Any

from course.blas import matmul, mixed
from course.blas.call import Call
from course.blas.description import Function, ld_of
from course.blas.descriptors import (
    ALGORITHM,
    EPILOGUES,
    LAYOUT,
    OPERATION,
    OPS,
    ORDERS,
    POINTER_MODES,
    PREFERENCE,
    UNSET,
    Kind,
)
from course.cuda.constants import Status
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host import handles, lt_descriptors, products, registered, scalars
from course.simulator.host.lt_descriptors import Values, illegal, load
from course.simulator.host.session import Pointer, Session, provides

PARAMETERS = (
    "handle operation alpha A Adesc B Bdesc beta C Cdesc D Ddesc algo workspace size stream"
)
HEURISTIC_RESULT = (
    "<64sQif16x"  # an algorithm, its workspace, a status, and how many waves it takes
)


@dataclass
class Product:
    """All that the descriptors say."""

    function: Function
    arguments: dict[str, Any]
    operation: Values


def refuse_fixed(kind: Kind, values: Values) -> None:
    for attribute in kind.attributes.values():
        if attribute.is_fixed and values[attribute.name] != attribute.default:
            raise UnsupportedError(f"The simulator does not support {kind.prefix}{attribute.name}.")


def named(s: Session, value: int, names: dict[int, str], prefix: str, supported: Any) -> str:
    if value not in names:
        raise illegal(
            s, "descriptor", f"{s.function} is given {value} where it needs one of {prefix}*."
        )
    if names[value] not in supported:
        raise UnsupportedError(f"The simulator does not support {prefix}{names[value]}.")
    return names[value]


def types_of(s: Session, operation: Values, layouts: dict[str, Values]) -> dict[str, str]:
    numbers = [
        *(each["TYPE"] for each in layouts.values()),
        operation["COMPUTE_TYPE"],
        operation["SCALE_TYPE"],
    ]
    types = {
        name: mixed.type_name(name, number)
        for name, number in zip(matmul.TYPE_PARAMETERS, numbers, strict=True)
    }
    if matmul.converts(types):
        raise UnsupportedError(
            f"The simulator does not support a matmul with {mixed.spelled(types)}."
        )
    scale = [types["computeType"], types["scaleType"]]
    is_sensible = types["Ctype"] == types["Dtype"] and any(
        x.split()[-2:] == scale for x in matmul.FORMS
    )
    products.check_types(
        s, types, matmul.FORMS, Status.NOT_SUPPORTED if is_sensible else Status.INVALID_VALUE
    )
    return types


def sizes_of(s: Session, layouts: dict[str, Values], ops: dict[str, str]) -> dict[str, int]:
    """m, n and k, on which the four layouts must agree."""
    shapes = {name: (layout["ROWS"], layout["COLS"]) for name, layout in layouts.items()}
    after = {
        name: shape if ops.get(name, "N") == "N" else shape[::-1] for name, shape in shapes.items()
    }
    (m, k), (_, n) = after["A"], after["B"]
    if min(m, n, k) < 0 or [after[name] for name in "BCD"] != [(k, n), (m, n), (m, n)]:
        a, b, c, d = (f"{rows} by {columns}" for rows, columns in after.values())
        message = (
            f"The layouts do not fit a product: op(A) is {a}, op(B) is {b}, C is {c} and D is {d}."
        )
        advice = (
            "A layout has the rows and columns of the matrix as it is stored, before any transpose."
        )
        raise illegal(s, "layout", message, advice)
    return {"m": m, "n": n, "k": k}


def placement_of(s: Session, name: str, layout: Values) -> dict[str, Any]:
    order = named(s, layout["ORDER"], ORDERS, "CUBLASLT_ORDER_", ("COL", "ROW"))
    line, length = ("row", layout["COLS"]) if order == "ROW" else ("column", layout["ROWS"])
    if layout["LD"] < length:
        message = (
            f"The layout of {name} has ld = {layout['LD']}, which must be at least {length}: {name} is "
            f"{layout['ROWS']} by {layout['COLS']}, and is stored {line} by {line}."
        )
        advice = "For row-major storage, set CUBLASLT_MATRIX_LAYOUT_ORDER to CUBLASLT_ORDER_ROW."
        fits_by_rows = order == "COL" and layout["LD"] == layout["COLS"]
        raise illegal(s, ld_of(name), message, advice if fits_by_rows else "")
    return {
        f"order{name}": order,
        ld_of(name): layout["LD"],
        f"stride{name}": layout["STRIDED_BATCH_OFFSET"],
    }


def shared_by(s: Session, layouts: dict[str, Values], attribute: str) -> int:
    values = {name: layout[attribute] for name, layout in layouts.items()}
    if len(set(values.values())) > 1 or min(values.values()) < 0:
        listed = ", ".join(f"{value} for {name}" for name, value in values.items())
        message = f"{LAYOUT.prefix}{attribute} is {listed}. These must be equal, and at least 0."
        advice = "To use one matrix in every product, give it the same count and an offset of 0."
        raise illegal(s, "layout", message, advice if attribute == "BATCH_COUNT" else "")
    return values["D"]


def check_epilogue(s: Session, product: Product, types: dict[str, str]) -> None:
    epilogue, wanted = product.arguments["epilogue"], matmul.bias_type(types)
    title, given = f"CUBLASLT_EPILOGUE_{epilogue}", product.operation["BIAS_DATA_TYPE"]
    if epilogue != "DEFAULT" and not wanted:
        message = f"{title} cannot follow a product whose scale type is CUDA_{types['scaleType']}."
        raise s.refuse(Status.NOT_SUPPORTED, Cause.BAD_TYPE_MIXTURE, message)
    if "BIAS" not in epilogue:
        return
    if product.function.routine.batch == "pointers":
        raise UnsupportedError(f"The simulator does not support {title} with arrays of pointers.")
    if given != UNSET and mixed.type_name("", given) != wanted:
        message = f"The bias of this product must be CUDA_{wanted}, and {OPERATION.prefix}BIAS_DATA_TYPE is another."
        raise s.refuse(Status.INVALID_VALUE, Cause.BAD_TYPE_MIXTURE, message)
    if product.arguments["orderD"] == "ROW":
        message = f"{title} cannot write a D that has CUBLASLT_ORDER_ROW."
        advice = (
            "Describe each row-major matrix as its column-major transpose, and exchange A and B."
        )
        raise s.refuse(
            Status.NOT_SUPPORTED, Cause.ILLEGAL_PARAMETER, message, advice, argument="epilogue"
        )


def describe(s: Session, descriptor: int, layout_addresses: list[int]) -> Product:
    operation = load(s, OPERATION, descriptor)
    a, b, c, d = layout_addresses
    layouts = {
        name: load(s, LAYOUT, address, f" of {name}")
        for name, address in {"A": a, "B": b, "C": c or d, "D": d}.items()
    }
    types = types_of(s, operation, layouts)
    refuse_fixed(OPERATION, operation)
    if operation["TRANSC"]:
        raise illegal(s, "descriptor", f"{OPERATION.prefix}TRANSC can only be CUBLAS_OP_N.")
    ops = {name: named(s, operation[f"TRANS{name}"], OPS, "CUBLAS_OP_", "NTC") for name in "AB"}
    arguments: dict[str, Any] = {"transa": ops["A"], "transb": ops["B"]}
    for name, layout in layouts.items():
        refuse_fixed(LAYOUT, layout)
        arguments |= placement_of(s, name, layout)
    shared_by(s, {name: layouts[name] for name in "CD"}, "ORDER")
    arguments |= sizes_of(s, layouts, ops) | {
        "batchCount": shared_by(s, layouts, "BATCH_COUNT"),
        "stridebias": operation["BIAS_BATCH_STRIDE"],
        "epilogue": named(
            s, operation["EPILOGUE"], EPILOGUES, "CUBLASLT_EPILOGUE_", matmul.SUPPORTED_EPILOGUES
        ),
    }
    function = matmul.function(types, has_pointer_arrays=bool(shared_by(s, layouts, "BATCH_MODE")))
    product = Product(function, arguments, operation)
    check_epilogue(s, product, types)
    return product


@provides("cublasLtMatmulAlgoGetHeuristic")
def heuristic(
    s: Session,
    handle: int,
    descriptor: int,
    a: int,
    b: int,
    c: int,
    d: int,
    preference: int,
    requested: int,
    results: int,
    found: int,
) -> None:
    """The simulator has one way to multiply, which needs no workspace."""
    handles.handle_at(s, handle)
    load(s, PREFERENCE, preference)
    if requested < 1:
        raise illegal(s, "requestedAlgoCount", f"{s.function} is asked for {requested} algorithms.")
    describe(s, descriptor, [a, b, c, d])
    s.store(results, HEURISTIC_RESULT, lt_descriptors.packed(ALGORITHM, {}), 0, Status.SUCCESS, 1)
    s.store(found, "i", 1)


def check_pointers(s: Session, call: Call, pointers: dict[str, Pointer]) -> None:
    """Unlike cuBLAS, cuBLASLt looks at its pointers before it launches anything."""
    epilogue = f"CUBLASLT_EPILOGUE_{call.p.epilogue}"
    if ("BIAS" in epilogue) != bool(pointers["bias"].address):
        state = "set" if pointers["bias"].address else "not set"
        message = f"The epilogue is {epilogue}, and {OPERATION.prefix}BIAS_POINTER is {state}."
        raise illegal(s, "bias", message, "Give it a bias just when its epilogue adds one.")
    for name in (each.name for each in call.used_operands if not pointers[each.name].address):
        message = f"{s.function} needs {name} in device memory, but {pointers[name].title} is a null pointer."
        raise s.refuse(Status.INVALID_VALUE, Cause.NULL_ARGUMENT, message, argument=name)
    if pointers["C"].address == pointers["D"].address and call.p.ldc != call.p.ldd:
        message = f"{s.function} can write D over C only if they have the same layout."
        raise s.refuse(Status.INVALID_VALUE, Cause.OUTPUT_OVERLAPS_INPUT, message, argument="D")


def serve_matmul(s: Session, words: tuple[int, ...]) -> None:
    names = PARAMETERS.split()
    given = dict(zip(names, words, strict=False))
    handles.handle_at(s, given["handle"])
    s.counts.blas_calls += 1
    product = describe(s, given["operation"], [given[f"{name}desc"] for name in "ABCD"])
    if given["algo"]:
        load(s, ALGORITHM, given["algo"], status=Status.NOT_SUPPORTED)
    given = registered.operands_on_device(s, given, ("A", "B", "C", "D"))
    pointers = {
        name: s.pointer(given[name], names.index(name), name)
        for name in ("alpha", "beta", "A", "B", "C", "D", "workspace")
    }
    pointers["bias"] = s.pointer(
        registered.on_device(s, product.operation["BIAS_POINTER"]), -1, "the bias"
    )
    if given["size"] and not given["workspace"]:
        raise illegal(s, "workspace", f"The workspace is null, and its size is {given['size']:,}.")
    handles.check_workspace(s, pointers["workspace"], given["size"])

    values = product.arguments | ({} if pointers["bias"].address else {"bias": None})
    mode = named(
        s,
        product.operation["POINTER_MODE"],
        POINTER_MODES,
        "CUBLASLT_POINTER_MODE_",
        ("HOST", "DEVICE"),
    )
    if mode == "DEVICE" and s.stream(given["stream"]) in s.graphs.captures:
        raise UnsupportedError("The simulator captures cublasLtMatmul only with host scalars.")
    for name in ("alpha", "beta"):
        dtype = product.function.dtypes[name]
        scalars.check_scalar(s, name, pointers[name], dtype, mode == "DEVICE", "the scale type")
        (values[name],) = scalars.read_scalars(s, name, pointers[name], dtype)
    call = Call(product.function, values)
    products.announce(s, call, pointers)
    check_pointers(s, call, pointers)
    may_round = products.lets_floats_round(product.operation["COMPUTE_TYPE"])
    products.compute(s, call, pointers, s.stream(given["stream"]), may_round)
