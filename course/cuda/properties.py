"""The device's attributes, and the fields of cudaDeviceProp, for both the headers and the simulator.

The simulator is a small GPU of compute capability 8.0: each of its four multiprocessors has an A100's
limits. Its textures are plain memory, so their limits are 0. Its clocks, bus and cache are made up.
They are not 0, because programs divide by them, and they are small, because programs size work by them.
"""

from collections import Counter
from typing import NamedTuple


class Attribute(NamedTuple):
    number: int
    name: str  # after cudaDevAttr
    field: str = ""  # of cudaDeviceProp, in CUDA 12 or 13
    value: int = 0  # the simulator's answer


ATTRIBUTES = (
    Attribute(1, "MaxThreadsPerBlock", "maxThreadsPerBlock", 1024),
    Attribute(2, "MaxBlockDimX", "maxThreadsDim[0]", 1024),
    Attribute(3, "MaxBlockDimY", "maxThreadsDim[1]", 1024),
    Attribute(4, "MaxBlockDimZ", "maxThreadsDim[2]", 64),
    Attribute(5, "MaxGridDimX", "maxGridSize[0]", 2**31 - 1),
    Attribute(6, "MaxGridDimY", "maxGridSize[1]", 65535),
    Attribute(7, "MaxGridDimZ", "maxGridSize[2]", 65535),
    Attribute(8, "MaxSharedMemoryPerBlock", "sharedMemPerBlock", 49152),
    Attribute(9, "TotalConstantMemory", "totalConstMem", 65536),
    Attribute(10, "WarpSize", "warpSize", 32),
    Attribute(11, "MaxPitch", "memPitch", 2**31 - 1),
    Attribute(12, "MaxRegistersPerBlock", "regsPerBlock", 65536),
    Attribute(13, "ClockRate", "clockRate", 1000),
    Attribute(14, "TextureAlignment", "textureAlignment", 512),
    Attribute(15, "GpuOverlap", "deviceOverlap", 1),
    Attribute(16, "MultiProcessorCount", "multiProcessorCount", 4),
    Attribute(17, "KernelExecTimeout", "kernelExecTimeoutEnabled"),
    Attribute(18, "Integrated", "integrated"),
    Attribute(19, "CanMapHostMemory", "canMapHostMemory", 1),
    Attribute(20, "ComputeMode", "computeMode"),
    Attribute(21, "MaxTexture1DWidth", "maxTexture1D"),
    Attribute(22, "MaxTexture2DWidth", "maxTexture2D[0]"),
    Attribute(23, "MaxTexture2DHeight", "maxTexture2D[1]"),
    Attribute(24, "MaxTexture3DWidth", "maxTexture3D[0]"),
    Attribute(25, "MaxTexture3DHeight", "maxTexture3D[1]"),
    Attribute(26, "MaxTexture3DDepth", "maxTexture3D[2]"),
    Attribute(27, "MaxTexture2DLayeredWidth", "maxTexture2DLayered[0]"),
    Attribute(28, "MaxTexture2DLayeredHeight", "maxTexture2DLayered[1]"),
    Attribute(29, "MaxTexture2DLayeredLayers", "maxTexture2DLayered[2]"),
    Attribute(30, "SurfaceAlignment", "surfaceAlignment", 512),
    Attribute(31, "ConcurrentKernels", "concurrentKernels", 1),
    Attribute(32, "EccEnabled", "ECCEnabled"),
    Attribute(33, "PciBusId", "pciBusID"),
    Attribute(34, "PciDeviceId", "pciDeviceID"),
    Attribute(35, "TccDriver", "tccDriver"),
    Attribute(36, "MemoryClockRate", "memoryClockRate", 1000),
    Attribute(37, "GlobalMemoryBusWidth", "memoryBusWidth", 256),
    Attribute(38, "L2CacheSize", "l2CacheSize", 2**20),
    Attribute(39, "MaxThreadsPerMultiProcessor", "maxThreadsPerMultiProcessor", 2048),
    Attribute(40, "AsyncEngineCount", "asyncEngineCount", 2),
    Attribute(41, "UnifiedAddressing", "unifiedAddressing", 1),
    Attribute(42, "MaxTexture1DLayeredWidth", "maxTexture1DLayered[0]"),
    Attribute(43, "MaxTexture1DLayeredLayers", "maxTexture1DLayered[1]"),
    Attribute(45, "MaxTexture2DGatherWidth", "maxTexture2DGather[0]"),
    Attribute(46, "MaxTexture2DGatherHeight", "maxTexture2DGather[1]"),
    Attribute(47, "MaxTexture3DWidthAlt", "maxTexture3DAlt[0]"),
    Attribute(48, "MaxTexture3DHeightAlt", "maxTexture3DAlt[1]"),
    Attribute(49, "MaxTexture3DDepthAlt", "maxTexture3DAlt[2]"),
    Attribute(50, "PciDomainId", "pciDomainID"),
    Attribute(51, "TexturePitchAlignment", "texturePitchAlignment", 32),
    Attribute(52, "MaxTextureCubemapWidth", "maxTextureCubemap"),
    Attribute(53, "MaxTextureCubemapLayeredWidth", "maxTextureCubemapLayered[0]"),
    Attribute(54, "MaxTextureCubemapLayeredLayers", "maxTextureCubemapLayered[1]"),
    Attribute(55, "MaxSurface1DWidth", "maxSurface1D"),
    Attribute(56, "MaxSurface2DWidth", "maxSurface2D[0]"),
    Attribute(57, "MaxSurface2DHeight", "maxSurface2D[1]"),
    Attribute(58, "MaxSurface3DWidth", "maxSurface3D[0]"),
    Attribute(59, "MaxSurface3DHeight", "maxSurface3D[1]"),
    Attribute(60, "MaxSurface3DDepth", "maxSurface3D[2]"),
    Attribute(61, "MaxSurface1DLayeredWidth", "maxSurface1DLayered[0]"),
    Attribute(62, "MaxSurface1DLayeredLayers", "maxSurface1DLayered[1]"),
    Attribute(63, "MaxSurface2DLayeredWidth", "maxSurface2DLayered[0]"),
    Attribute(64, "MaxSurface2DLayeredHeight", "maxSurface2DLayered[1]"),
    Attribute(65, "MaxSurface2DLayeredLayers", "maxSurface2DLayered[2]"),
    Attribute(66, "MaxSurfaceCubemapWidth", "maxSurfaceCubemap"),
    Attribute(67, "MaxSurfaceCubemapLayeredWidth", "maxSurfaceCubemapLayered[0]"),
    Attribute(68, "MaxSurfaceCubemapLayeredLayers", "maxSurfaceCubemapLayered[1]"),
    Attribute(69, "MaxTexture1DLinearWidth", "maxTexture1DLinear"),
    Attribute(70, "MaxTexture2DLinearWidth", "maxTexture2DLinear[0]"),
    Attribute(71, "MaxTexture2DLinearHeight", "maxTexture2DLinear[1]"),
    Attribute(72, "MaxTexture2DLinearPitch", "maxTexture2DLinear[2]"),
    Attribute(73, "MaxTexture2DMipmappedWidth", "maxTexture2DMipmap[0]"),
    Attribute(74, "MaxTexture2DMipmappedHeight", "maxTexture2DMipmap[1]"),
    Attribute(75, "ComputeCapabilityMajor", "major", 8),
    Attribute(76, "ComputeCapabilityMinor", "minor"),
    Attribute(77, "MaxTexture1DMipmappedWidth", "maxTexture1DMipmap"),
    Attribute(78, "StreamPrioritiesSupported", "streamPrioritiesSupported", 1),
    Attribute(79, "GlobalL1CacheSupported", "globalL1CacheSupported", 1),
    Attribute(80, "LocalL1CacheSupported", "localL1CacheSupported", 1),
    Attribute(81, "MaxSharedMemoryPerMultiprocessor", "sharedMemPerMultiprocessor", 167936),
    Attribute(82, "MaxRegistersPerMultiprocessor", "regsPerMultiprocessor", 65536),
    Attribute(83, "ManagedMemory", "managedMemory", 1),
    Attribute(84, "IsMultiGpuBoard", "isMultiGpuBoard"),
    Attribute(85, "MultiGpuBoardGroupID", "multiGpuBoardGroupID"),
    Attribute(86, "HostNativeAtomicSupported", "hostNativeAtomicSupported"),
    Attribute(87, "SingleToDoublePrecisionPerfRatio", "singleToDoublePrecisionPerfRatio", 2),
    Attribute(88, "PageableMemoryAccess", "pageableMemoryAccess"),
    Attribute(89, "ConcurrentManagedAccess", "concurrentManagedAccess", 1),
    Attribute(90, "ComputePreemptionSupported", "computePreemptionSupported", 1),
    Attribute(91, "CanUseHostPointerForRegisteredMem", "canUseHostPointerForRegisteredMem"),
    Attribute(95, "CooperativeLaunch", "cooperativeLaunch", 1),
    Attribute(96, "CooperativeMultiDeviceLaunch", "cooperativeMultiDeviceLaunch"),
    Attribute(97, "MaxSharedMemoryPerBlockOptin", "sharedMemPerBlockOptin", 166912),
    Attribute(98, "CanFlushRemoteWrites"),
    Attribute(99, "HostRegisterSupported", "hostRegisterSupported", 1),
    Attribute(
        100, "PageableMemoryAccessUsesHostPageTables", "pageableMemoryAccessUsesHostPageTables"
    ),
    Attribute(101, "DirectManagedMemAccessFromHost", "directManagedMemAccessFromHost"),
    Attribute(106, "MaxBlocksPerMultiprocessor", "maxBlocksPerMultiProcessor", 32),
    Attribute(108, "MaxPersistingL2CacheSize", "persistingL2CacheMaxSize", 3 * 2**18),
    Attribute(109, "MaxAccessPolicyWindowSize", "accessPolicyMaxWindowSize", 2**27 - 4096),
    Attribute(111, "ReservedSharedMemoryPerBlock", "reservedSharedMemPerBlock", 1024),
    Attribute(112, "SparseCudaArraySupported", "sparseCudaArraySupported"),
    Attribute(113, "HostRegisterReadOnlySupported", "hostRegisterReadOnlySupported"),
    Attribute(114, "TimelineSemaphoreInteropSupported", "timelineSemaphoreInteropSupported"),
    Attribute(115, "MemoryPoolsSupported", "memoryPoolsSupported", 1),
    Attribute(116, "GPUDirectRDMASupported", "gpuDirectRDMASupported"),
    Attribute(117, "GPUDirectRDMAFlushWritesOptions", "gpuDirectRDMAFlushWritesOptions"),
    Attribute(118, "GPUDirectRDMAWritesOrdering", "gpuDirectRDMAWritesOrdering"),
    Attribute(119, "MemoryPoolSupportedHandleTypes", "memoryPoolSupportedHandleTypes"),
    Attribute(120, "ClusterLaunch", "clusterLaunch"),
    Attribute(121, "DeferredMappingCudaArraySupported", "deferredMappingCudaArraySupported"),
    Attribute(125, "IpcEventSupport", "ipcEventSupported"),
    Attribute(126, "MemSyncDomainCount", "", 1),
    Attribute(129, "Reserved129", "unifiedFunctionPointers"),
    Attribute(130, "NumaConfig", "deviceNumaConfig"),
    Attribute(131, "NumaId", "deviceNumaId", -1),
    Attribute(133, "MpsEnabled", "mpsEnabled"),
    Attribute(134, "HostNumaId", "hostNumaId", -1),
    Attribute(135, "D3D12CigSupported"),
    Attribute(138, "VulkanCigSupported"),
    Attribute(139, "GpuPciDeviceId", "gpuPciDeviceID"),
    Attribute(140, "GpuPciSubsystemId", "gpuPciSubsystemID"),
    Attribute(142, "HostNumaMemoryPoolsSupported"),
    Attribute(143, "HostNumaMultinodeIpcSupported", "hostNumaMultinodeIpcSupported"),
    Attribute(144, "HostMemoryPoolsSupported"),
    Attribute(147, "OnlyPartialHostNativeAtomicSupported"),
)
SIMULATED = {row.name: row.value for row in ATTRIBUTES}
# Any other field is an int.
FIELDS_OF_TYPE = {
    "size_t": "sharedMemPerBlock totalConstMem memPitch textureAlignment surfaceAlignment "
    "texturePitchAlignment sharedMemPerMultiprocessor sharedMemPerBlockOptin "
    "reservedSharedMemPerBlock",
    "unsigned": "gpuDirectRDMAFlushWritesOptions memoryPoolSupportedHandleTypes gpuPciDeviceID "
    "gpuPciSubsystemID",
}


def header_parts() -> dict[str, str]:
    """What runtime_types.h and runtime_forms.h include."""
    fields = [row for row in ATTRIBUTES if row.field]
    types = {name: type_ for type_, names in FIELDS_OF_TYPE.items() for name in names.split()}
    lengths = Counter(row.field.partition("[")[0] for row in fields)
    return {
        "attributes": "\n".join(f"cudaDevAttr{row.name} = {row.number}," for row in ATTRIBUTES),
        "fields": "\n".join(
            f"{types.get(name, 'int')} {name}{f'[{length}]' if length > 1 else ''};"
            for name, length in lengths.items()
        ),
        "field_attributes": ", ".join(str(row.number) for row in fields),
        "properties": "\n".join(f"p->{row.field} = values[{i}];" for i, row in enumerate(fields)),
    }
