"""Numbers and texts of the CUDA runtime and cuBLAS, for both the headers and the simulator."""

from enum import IntEnum


class Error(IntEnum):
    """cudaErrorInvalidValue and so on."""

    Success = 0
    InvalidValue = 1
    MemoryAllocation = 2
    InitializationError = 3
    InvalidConfiguration = 9
    InvalidPitchValue = 12
    InvalidSymbol = 13
    InvalidDevicePointer = 17
    InvalidMemcpyDirection = 21
    InsufficientDriver = 35
    InvalidDeviceFunction = 98
    NoDevice = 100
    InvalidDevice = 101
    InvalidResourceHandle = 400
    NotReady = 600
    IllegalAddress = 700
    LaunchOutOfResources = 701
    LaunchTimeout = 702
    Assert = 710
    MisalignedAddress = 716
    LaunchFailure = 719
    NotSupported = 801
    Unknown = 999

    @property
    def c_name(self) -> str:
        return f"cudaError{self.name}" if self else "cudaSuccess"


ERROR_TEXTS = {
    0: "no error",
    1: "invalid argument",
    2: "out of memory",
    3: "initialization error",
    9: "invalid configuration argument",
    12: "invalid pitch argument",
    13: "invalid device symbol",
    17: "invalid device pointer",
    21: "invalid copy direction for memcpy",
    35: "CUDA driver version is insufficient for CUDA runtime version",
    98: "invalid device function",
    100: "no CUDA-capable device is detected",
    101: "invalid device ordinal",
    400: "invalid resource handle",
    600: "device not ready",
    700: "an illegal memory access was encountered",
    701: "too many resources requested for launch",
    702: "the launch timed out and was terminated",
    710: "device-side assert triggered",
    716: "misaligned address",
    719: "unspecified launch failure",
    801: "operation not supported",
    999: "unknown error",
}


class Status(IntEnum):
    """CUBLAS_STATUS_SUCCESS and so on."""

    SUCCESS = 0
    NOT_INITIALIZED = 1
    ALLOC_FAILED = 3
    INVALID_VALUE = 7
    ARCH_MISMATCH = 8
    MAPPING_ERROR = 11
    EXECUTION_FAILED = 13
    INTERNAL_ERROR = 14
    NOT_SUPPORTED = 15
    LICENSE_ERROR = 16

    @property
    def c_name(self) -> str:
        return f"CUBLAS_STATUS_{self.name}"


STATUS_TEXTS = {
    0: "success",
    1: "the library was not initialized",
    3: "the resource allocation failed",
    7: "an unsupported value or parameter was passed to the function",
    8: "the function requires an architectural feature absent from the device",
    11: "an access to GPU memory space failed",
    13: "the function failed to launch on the GPU",
    14: "an internal operation failed",
    15: "the requested functionality is not supported",
}

MAX_OPT_IN_SHARED = 166912
# number: (its name after cudaDevAttr, its field of cudaDeviceProp, the simulator's answer).
# The limits are those of compute capability 8.0. The simulator has no clocks, bus or cache.
ATTRIBUTES = {
    1: ("MaxThreadsPerBlock", "maxThreadsPerBlock", 1024),
    2: ("MaxBlockDimX", "maxThreadsDim[0]", 1024),
    3: ("MaxBlockDimY", "maxThreadsDim[1]", 1024),
    4: ("MaxBlockDimZ", "maxThreadsDim[2]", 64),
    5: ("MaxGridDimX", "maxGridSize[0]", 2**31 - 1),
    6: ("MaxGridDimY", "maxGridSize[1]", 65535),
    7: ("MaxGridDimZ", "maxGridSize[2]", 65535),
    8: ("MaxSharedMemoryPerBlock", "sharedMemPerBlock", 49152),
    9: ("TotalConstantMemory", "totalConstMem", 65536),
    10: ("WarpSize", "warpSize", 32),
    11: ("MaxPitch", "memPitch", 2**31 - 1),
    12: ("MaxRegistersPerBlock", "regsPerBlock", 65536),
    13: ("ClockRate", "clockRate", 0),
    14: ("TextureAlignment", "textureAlignment", 512),
    15: ("GpuOverlap", "deviceOverlap", 1),
    16: ("MultiProcessorCount", "multiProcessorCount", 4),
    17: ("KernelExecTimeout", "kernelExecTimeoutEnabled", 0),
    18: ("Integrated", "integrated", 0),
    19: ("CanMapHostMemory", "canMapHostMemory", 1),
    20: ("ComputeMode", "computeMode", 0),
    31: ("ConcurrentKernels", "concurrentKernels", 1),
    32: ("EccEnabled", "ECCEnabled", 0),
    33: ("PciBusId", "pciBusID", 0),
    34: ("PciDeviceId", "pciDeviceID", 0),
    36: ("MemoryClockRate", "memoryClockRate", 0),
    37: ("GlobalMemoryBusWidth", "memoryBusWidth", 0),
    38: ("L2CacheSize", "l2CacheSize", 0),
    39: ("MaxThreadsPerMultiProcessor", "maxThreadsPerMultiProcessor", 2048),
    40: ("AsyncEngineCount", "asyncEngineCount", 2),
    41: ("UnifiedAddressing", "unifiedAddressing", 1),
    75: ("ComputeCapabilityMajor", "major", 8),
    76: ("ComputeCapabilityMinor", "minor", 0),
    81: ("MaxSharedMemoryPerMultiprocessor", "sharedMemPerMultiprocessor", 167936),
    82: ("MaxRegistersPerMultiprocessor", "regsPerMultiprocessor", 65536),
    83: ("ManagedMemory", "managedMemory", 1),
    89: ("ConcurrentManagedAccess", "concurrentManagedAccess", 1),
    97: ("MaxSharedMemoryPerBlockOptin", "sharedMemPerBlockOptin", MAX_OPT_IN_SHARED),
    106: ("MaxBlocksPerMultiprocessor", "maxBlocksPerMultiProcessor", 32),
}
