// Each kernel gets seeded inputs `x`, edge cases first, and a zeroed `out`.
// It runs as 3 blocks of 40 x 2 threads, so that the last warp of a block is not full.
#define THREADS 80
#define N 240
#define TID (threadIdx.y * blockDim.x + threadIdx.x)
#define ID (blockIdx.x * THREADS + TID)
// The first 225 threads take every pair of the first 15 inputs.
#define A x[ID < 225 ? ID / 15 : ID]
#define B x[ID < 225 ? ID % 15 : ID + N]
#define C x[2 * N + ID]
#define R(i) x[(i + 1) * N + ID]
#define OUT(i) out[(i) * N + ID]
#define KERNEL(name, In, Out) extern "C" __global__ void name(const In* x, Out* out)
typedef long long i64;
typedef unsigned long long u64;
