// A GPU's limits, and then its occupancy for kernels with too few registers for those to count.
#include <stdio.h>
#include <initializer_list>

template <int BYTES> __global__ void kernel(char* x) {
    __shared__ char tile[BYTES];
    tile[threadIdx.x] = x[0];
    __syncthreads();
    x[threadIdx.x] = tile[x[1]];
}

template <int BYTES> void measure() {
    cudaFuncSetAttribute(kernel<BYTES>, cudaFuncAttributeMaxDynamicSharedMemorySize, 140000);
    for (int threads : {1, 33, 64, 96, 200, 640, 672, 700, 1024})
        for (int dynamic : {0, 6144, 6145, 20000, 76672, 76673, 140000}) {
            int blocks;
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel<BYTES>, threads, dynamic);
            printf("blocks %d %d %d\n", threads, BYTES + dynamic, blocks);
        }
    for (int blocks : {2, 3, 7, 32}) {
        size_t dynamic;
        cudaOccupancyAvailableDynamicSMemPerBlock(&dynamic, kernel<BYTES>, blocks, 32);
        printf("available %d %d %zu\n", blocks, BYTES, dynamic);
    }
}

#define LIMIT(name) cudaDeviceGetAttribute(&value, cudaDevAttr##name, 0), printf("limit " #name " %d\n", value)
int main() {
    int value;
    LIMIT(WarpSize), LIMIT(MaxBlocksPerMultiprocessor), LIMIT(MaxThreadsPerMultiProcessor);
    LIMIT(MaxSharedMemoryPerMultiprocessor), LIMIT(ReservedSharedMemoryPerBlock);
    measure<128>();
    measure<5008>();
}
