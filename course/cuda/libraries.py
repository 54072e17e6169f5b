"""The headers of Thrust, CUB and NVTX that only lead to one of the course's."""

THRUST = """
    adjacent_difference advance binary_search copy count detail/config detail/raw_reference_cast
    detail/type_traits device_free device_malloc device_ptr device_reference device_vector distance
    equal execution_policy extrema fill find for_each functional gather generate host_vector inner_product
    logical memory merge mismatch pair partition reduce remove replace reverse scan scatter sequence
    set_operations sort swap system_error tabulate transform transform_reduce transform_scan tuple
    unique version zip_function system/cuda/error system/cuda/execution_policy
    iterator/constant_iterator iterator/counting_iterator iterator/discard_iterator
    iterator/iterator_traits iterator/permutation_iterator iterator/reverse_iterator
    iterator/transform_iterator iterator/transform_output_iterator iterator/zip_iterator
"""
THRUST_RANDOM = """
    linear_congruential_engine normal_distribution uniform_int_distribution uniform_real_distribution
"""
CUB = """
    cub block/block_reduce block/block_scan warp/warp_reduce
    device/device_radix_sort device/device_reduce device/device_scan
"""
NVTX = "nvToolsExt nvToolsExtCudaRt nvtx3/nvToolsExtCudaRt"


def headers() -> dict[str, str]:
    targets = {
        **{f"thrust/{name}.h": "course/thrust.h" for name in THRUST.split()},
        **{f"thrust/random/{name}.h": "thrust/random.h" for name in THRUST_RANDOM.split()},
        **{f"cub/{name}.cuh": "course/cub.h" for name in CUB.split()},
        **{f"{name}.h": "nvtx3/nvToolsExt.h" for name in NVTX.split()},
    }
    return {name: f"#include <{target}>" for name, target in targets.items()}
