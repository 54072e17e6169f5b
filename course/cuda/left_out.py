"""The parts of CUDA and its neighbours that the course leaves out, by the names that give them away."""

import re

# Each pattern fits the whole of a header's name, or of a function's or a type's.
PARTS = {
    "graphics": r"(GL|GLES\d?|GLFW|EGL|GLUT|SDL\d?|vulkan)/.*|SDL\.h|d3d.*|cuda_\w+_interop\.h"
    r"|cuda(Graphics|GL|D3D|EGL)\w+",
    "the texture references that CUDA 12 removed": r"texture|surface|cuda(Bind|Unbind)\w+",
    "mipmaps": r"tex\w+(Lod|Grad)|cuda\w*Mipmapped\w+",
    "cuDNN": r"cudnn.*",
    "CUTLASS or CuTe": r"(cutlass|cute)/.*",
    "MPI": r"mpi\.h|MPI_\w+",
    "several GPUs": r"nccl.*|nvshmem.*|cublasXt.*|cuda\w*(Peer|P2P|MultiDevice)\w*",
    "sharing memory between processes": r"cudaIpc\w+",
    "cuFFT": r"cufft.*",
    "cuSPARSE": r"cusparse.*",
    "cuSOLVER": r"cusolver.*",
    "cuTENSOR": r"cutensor.*",
    "NPP": r"npp.*",
    "NVRTC": r"nvrtc.*",
    "PyTorch's extensions": r"(torch|ATen|c10)/.*",
    "OpenCV": r"opencv2?/.*",
    "CUDA's driver API": r"cudaTypedefs\.h|CUDA_(SUCCESS|ERROR_\w+)"
    r"|cu(Init|Ctx|Module|Device|Launch|Mem|Get|Driver|Func|Stream|Event|TensorMap)\w*"
    r"|CU(result|device\w*|context|module|function|mem\w+|stream|event|tensorMap\w*)",
}


def refusal(name: str) -> str:
    """Empty for a name that belongs to none of them."""
    part = next((part for part, pattern in PARTS.items() if re.fullmatch(pattern, name)), None)
    return f"The course does not support {part}, which `{name}` is for." if part else ""
