// One warp stores to every `stride`-th element of a tile whose rows hold 32 elements and then
// `padding` spare floats. Launch it with 32 threads, a stride up to 32 and a padding up to 4.
__global__ void bank_probe(int stride, int padding) {
    __shared__ volatile float tile[32 * (32 + 4)];  // volatile, since nothing reads it
    int element = threadIdx.x * stride;
    tile[element / 32 * (32 + padding) + element % 32] = 1;
}
