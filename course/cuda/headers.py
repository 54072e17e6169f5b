"""The headers that are made from tables, so that each fact is written once."""

import functools
import hashlib
import re
from pathlib import Path

from course.blas import header as blas
from course.cuda import libraries, properties
from course.cuda.constants import Error, Status
from course.system import cache

WRITTEN = Path(__file__).parent / "include"
NAME_FORMS = {  # for names that a search of the header's text would not find, or not alone
    "mma.h": r"nvcuda|wmma",
    "cuda_bf16.h": r"(__|make_)\w*bfloat16\w*",
    "cuda_fp16.h": r"(__|make_)\w*half\w*|__h[a-z]+2?(_rn|_sat)?",
}
# All that these declare is in cuda_runtime.h, which is always included.
PART_OF_THE_RUNTIME = (
    "cuda cuda_runtime_api cuda_profiler_api cuda_device_runtime_api device_launch_parameters "
    "device_functions device_atomic_functions driver_types builtin_types vector_types "
    "sm_20_atomic_functions sm_20_intrinsics sm_30_intrinsics sm_32_intrinsics sm_35_intrinsics "
    "sm_60_atomic_functions sm_61_intrinsics device_types driver_functions math_functions "
    "vector_functions host_defines"
)


@functools.cache
def texts() -> dict[str, str]:
    parts = {
        "errors": "\n".join(f"{error.c_name} = {error}," for error in Error),
        "statuses": "\n".join(f"{status.c_name} = {status}," for status in Status),
        **properties.header_parts(),
        **blas.parts(),
    }
    return {
        **{f"course/generated/{name}.inc": text for name, text in parts.items()},
        **{f"{name}.h": "" for name in PART_OF_THE_RUNTIME.split()},
        **libraries.headers(),
    }


@functools.cache
def generated_folder() -> Path:
    return cache.CACHE / f"include-{hashlib.sha256(repr(texts()).encode()).hexdigest()[:16]}"


def generated() -> Path:
    """Their folder, once any that is missing or damaged has been written."""
    folder = generated_folder()
    for name, text in texts().items():
        cache.keep(folder / name, f"{text}\n".encode())
    return folder


def header_declaring(name: str) -> str | None:
    """Of those that a program has to include for itself."""
    parts = {
        "cuComplex.h": [],
        "cuda_fp16.h": [],
        "cuda_bf16.h": [],
        "cuda_pipeline.h": [],
        "curand.h": [],
        "curand_kernel.h": [],
        "nvtx3/nvToolsExt.h": [],
        "cublas_v2.h": [WRITTEN / "cublas_api.h", generated() / "course/generated/v2.inc"],
    }
    parts["cublas_v2.h"] += [
        generated() / f"course/generated/{each}.inc"
        for each in ("routines", "statuses", "compute_types", "algorithms")
    ]
    parts["cublasLt.h"] = [generated() / "course/generated/lt.inc"]
    for header, more in parts.items():
        text = "".join(path.read_text(encoding="utf-8") for path in [WRITTEN / header, *more])
        if re.search(rf"\b{re.escape(name)}\b", re.sub("//.*", "", text)):
            return header
    return next((header for header, form in NAME_FORMS.items() if re.fullmatch(form, name)), None)
