// A right kernel, in which just one block can be told to make one mistake.
enum Fault {
    NONE, PAST_END, BEFORE_START, PAST_TILE, PAST_ROW, MISALIGNED, NULL_POINTER, NO_BARRIER,
    NO_SECOND_BARRIER, SPLIT_BARRIER, WRITES_NEIGHBOURS, READS_NEIGHBOURS, SAME_ELEMENT,
    UNLOADED_TILE, UNWRITTEN_OUTPUT, UNSET, ZERO_DIVISOR, ASSERTION, ENDLESS, BAD_MASK,
    NO_SYNCWARP, DIFFERENT_VALUES, UNSET_LOCAL, OWN_BLOCKS_OUTPUT,
};

__global__ void blur(const float* x, float* y, float* marks, int n, int fault, int faulty_block) {
    __shared__ float tile[2][32], flag;
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    if (blockIdx.x != faulty_block) fault = NONE;
    const float* from = fault == NULL_POINTER ? nullptr : x;
    from = (const float*)((const char*)from + (fault == MISALIGNED));
    int at = fault == PAST_END && t == 9 ? n : fault == BEFORE_START && t == 9 ? -1 : i;
    float value = i < n ? from[at] : 0;
    if (fault != UNLOADED_TILE || t != 40) tile[t / 32 + (fault == PAST_TILE)][t % 32] = value;
    if (fault != NO_BARRIER && (fault != SPLIT_BARRIER || t < 32)) __syncthreads();
    value += tile[1 - t / 32][t % 32] + tile[0][t % 32 + (fault == PAST_ROW)];
    if (fault != NO_SECOND_BARRIER) __syncthreads();
    tile[t / 32][t % 32] = value;
    __syncwarp(fault == NO_SYNCWARP ? 0xffffu << (t & 16) : ~0u);
    value += tile[t / 32][31 - t % 32];
    value += __shfl_xor_sync(fault == BAD_MASK ? 0xffff : ~0u, value, 1);

    float own[4], extra;
    for (int j = 0; j < 4; j++) if (fault != UNSET_LOCAL || j != 2) own[(j + t) % 4] = value + j;
    if (fault != UNSET) extra = own[(2 + t) % 4];
    value += extra + 64 / (fault == ZERO_DIVISOR ? t : t + 1);
    assert(fault != ASSERTION || t != 3);
    for (volatile int turn = 0; fault == ENDLESS; turn = 1) value += turn;
    if (fault == DIFFERENT_VALUES) flag = t;
    if (fault == UNWRITTEN_OUTPUT) value += marks[i];
    marks[i] = t;
    if (fault == OWN_BLOCKS_OUTPUT) value += marks[i ^ 1];
    int neighbour = (i + 64) % (64 * gridDim.x);
    if (fault == WRITES_NEIGHBOURS) marks[neighbour] = -1;
    if (fault == READS_NEIGHBOURS) value += marks[neighbour];
    if (i < n) y[fault == SAME_ELEMENT ? i - t : i] = value + (fault == DIFFERENT_VALUES ? flag : 0);
}
