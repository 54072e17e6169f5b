"""Numbers and texts of the CUDA runtime and cuBLAS, for both the headers and the simulator."""

from enum import IntEnum


class Error(IntEnum):
    """cudaErrorInvalidValue and so on."""

    Success = 0
    InvalidValue = 1
    MemoryAllocation = 2
    InitializationError = 3
    CudartUnloading = 4
    ProfilerDisabled = 5
    ProfilerNotInitialized = 6
    ProfilerAlreadyStarted = 7
    ProfilerAlreadyStopped = 8
    InvalidConfiguration = 9
    InvalidPitchValue = 12
    InvalidSymbol = 13
    InvalidHostPointer = 16
    InvalidDevicePointer = 17
    InvalidTexture = 18
    InvalidTextureBinding = 19
    InvalidChannelDescriptor = 20
    InvalidMemcpyDirection = 21
    AddressOfConstant = 22
    TextureFetchFailed = 23
    TextureNotBound = 24
    SynchronizationError = 25
    InvalidFilterSetting = 26
    InvalidNormSetting = 27
    MixedDeviceExecution = 28
    NotYetImplemented = 31
    MemoryValueTooLarge = 32
    StubLibrary = 34
    InsufficientDriver = 35
    CallRequiresNewerDriver = 36
    InvalidSurface = 37
    DuplicateVariableName = 43
    DuplicateTextureName = 44
    DuplicateSurfaceName = 45
    DevicesUnavailable = 46
    IncompatibleDriverContext = 49
    MissingConfiguration = 52
    PriorLaunchFailure = 53
    LaunchMaxDepthExceeded = 65
    LaunchFileScopedTex = 66
    LaunchFileScopedSurf = 67
    SyncDepthExceeded = 68
    LaunchPendingCountExceeded = 69
    InvalidDeviceFunction = 98
    NoDevice = 100
    InvalidDevice = 101
    DeviceNotLicensed = 102
    SoftwareValidityNotEstablished = 103
    StartupFailure = 127
    InvalidKernelImage = 200
    DeviceUninitialized = 201
    MapBufferObjectFailed = 205
    UnmapBufferObjectFailed = 206
    ArrayIsMapped = 207
    AlreadyMapped = 208
    NoKernelImageForDevice = 209
    AlreadyAcquired = 210
    NotMapped = 211
    NotMappedAsArray = 212
    NotMappedAsPointer = 213
    ECCUncorrectable = 214
    UnsupportedLimit = 215
    DeviceAlreadyInUse = 216
    PeerAccessUnsupported = 217
    InvalidPtx = 218
    InvalidGraphicsContext = 219
    NvlinkUncorrectable = 220
    JitCompilerNotFound = 221
    UnsupportedPtxVersion = 222
    JitCompilationDisabled = 223
    UnsupportedExecAffinity = 224
    UnsupportedDevSideSync = 225
    Contained = 226
    InvalidSource = 300
    FileNotFound = 301
    SharedObjectSymbolNotFound = 302
    SharedObjectInitFailed = 303
    OperatingSystem = 304
    InvalidResourceHandle = 400
    IllegalState = 401
    LossyQuery = 402
    SymbolNotFound = 500
    NotReady = 600
    IllegalAddress = 700
    LaunchOutOfResources = 701
    LaunchTimeout = 702
    LaunchIncompatibleTexturing = 703
    PeerAccessAlreadyEnabled = 704
    PeerAccessNotEnabled = 705
    SetOnActiveProcess = 708
    ContextIsDestroyed = 709
    Assert = 710
    TooManyPeers = 711
    HostMemoryAlreadyRegistered = 712
    HostMemoryNotRegistered = 713
    HardwareStackError = 714
    IllegalInstruction = 715
    MisalignedAddress = 716
    InvalidAddressSpace = 717
    InvalidPc = 718
    LaunchFailure = 719
    CooperativeLaunchTooLarge = 720
    TensorMemoryLeak = 721
    NotPermitted = 800
    NotSupported = 801
    SystemNotReady = 802
    SystemDriverMismatch = 803
    CompatNotSupportedOnDevice = 804
    MpsConnectionFailed = 805
    MpsRpcFailure = 806
    MpsServerNotReady = 807
    MpsMaxClientsReached = 808
    MpsMaxConnectionsReached = 809
    MpsClientTerminated = 810
    CdpNotSupported = 811
    CdpVersionMismatch = 812
    StreamCaptureUnsupported = 900
    StreamCaptureInvalidated = 901
    StreamCaptureMerge = 902
    StreamCaptureUnmatched = 903
    StreamCaptureUnjoined = 904
    StreamCaptureIsolation = 905
    StreamCaptureImplicit = 906
    CapturedEvent = 907
    StreamCaptureWrongThread = 908
    Timeout = 909
    GraphExecUpdateFailure = 910
    ExternalDevice = 911
    InvalidClusterSize = 912
    FunctionNotLoaded = 913
    InvalidResourceType = 914
    InvalidResourceConfiguration = 915
    Unknown = 999
    ApiFailureBase = 10000

    @property
    def c_name(self) -> str:
        return f"cudaError{self.name}" if self else "cudaSuccess"


# Of the errors that the simulator gives, and of others that programs often print.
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
    215: "limit is not supported on this architecture",
    400: "invalid resource handle",
    401: "the operation cannot be performed in the present state",
    600: "device not ready",
    700: "an illegal memory access was encountered",
    701: "too many resources requested for launch",
    702: "the launch timed out and was terminated",
    710: "device-side assert triggered",
    712: "part or all of the requested memory range is already mapped",
    713: "pointer does not correspond to a registered memory region",
    716: "misaligned address",
    719: "unspecified launch failure",
    720: "too many blocks in cooperative launch",
    800: "operation not permitted",
    801: "operation not supported",
    900: "operation not permitted when stream is capturing",
    901: "operation failed due to a previous error during capture",
    902: "operation would result in a merge of separate capture sequences",
    903: "capture was not ended in the same stream as it began",
    904: "capturing stream has unjoined work",
    905: "dependency created on uncaptured work in another stream",
    906: "operation would make the legacy stream depend on a capturing blocking stream",
    907: "operation not permitted on an event last recorded in a capturing stream",
    908: "attempt to terminate a thread-local capture sequence from another thread",
    910: "the graph update was not performed because it included changes which "
    "violated constraints specific to instantiated graph update",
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
