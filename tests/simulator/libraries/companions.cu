// What goes with Thrust's algorithms: policies, vectors, tuples, complex and random numbers. Then CUB and NVTX.
#include <nvtx3/nvToolsExt.h>
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/host_vector.h>
#include <thrust/random.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

#include <cub/cub.cuh>
#include <iostream>
#include <iterator>
#include <list>
#include <nvtx3/nvtx3.hpp>

template <class Vector> void show(const char* name, const Vector& items) {
    std::cout << name << ": ";
    thrust::copy(items.begin(), items.end(), std::ostream_iterator<typename Vector::value_type>(std::cout, " "));
    std::cout << std::endl;
}

struct Padded { char tag; double weight; };
struct Lighter { __device__ bool operator()(const Padded& a, const Padded& b) const { return a.weight < b.weight; } };
struct Draw {
    __host__ __device__ float operator()(int i) const {
        thrust::default_random_engine engine(42);
        engine.discard(1000003ull * i);
        return thrust::uniform_real_distribution<float>(0, 8)(engine);
    }
};

__global__ void sort_rows(int* rows) { thrust::sort(thrust::seq, rows + 3 * threadIdx.x, rows + 3 * threadIdx.x + 3); }

__global__ void block_sums(const int* x, int* out) {
    using Block = cub::BlockReduce<int, 96>;
    using Warp = cub::WarpReduce<int>;
    using Scan = cub::BlockScan<int, 96>;
    __shared__ Block::TempStorage block[3];
    __shared__ Warp::TempStorage warps[3];
    __shared__ Scan::TempStorage scan;
    const int t = threadIdx.x;
    int sum = Block(block[0]).Sum(x[t]), some = Block(block[1]).Sum(x[t], 41);
    int largest = Block(block[2]).Reduce(x[t] % 50, thrust::maximum<int>());
    int of_warp = Warp(warps[t / 32]).Sum(x[t]), before, total;
    Scan(scan).ExclusiveSum(x[t], before, total);
    if (t == 0) out[0] = sum, out[1] = some, out[2] = largest;
    if (t % 32 == 0) out[3 + t / 32] = of_warp;
    if (t == 70) out[6] = before, out[7] = total;
}

void policies() {
    int* raw;
    cudaMalloc(&raw, 6 * sizeof(int));
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    const int factor = -7;
    thrust::sequence(thrust::device, raw, raw + 6, 1);
    thrust::transform(thrust::cuda::par.on(stream), raw, raw + 6, raw, [=] __device__(int x) { return x * factor % 5; });
    sort_rows<<<1, 2>>>(raw);
    thrust::device_ptr<int> wrapped(raw);
    show("rows", thrust::host_vector<int>(wrapped, wrapped + 6));
    int local[3] = {4, 5, 6};
    std::cout << thrust::reduce(thrust::cuda::par.on(0), raw, raw + 6) << ' ' << thrust::reduce(thrust::host, local, local + 3) << ' '
              << *thrust::min_element(wrapped, wrapped + 6) << std::endl;
    cudaFree(raw);
}

void vectors() {
    const std::list<int> items = {1, 2, 3};
    thrust::device_vector<int> v(items.begin(), items.end());
    v.push_back(4);
    v.insert(v.begin() + 1, 2, 9);
    v.erase(v.begin());
    v.resize(7, -1);
    v[0] += v[2];
    v[1]++;
    v.pop_back();
    show("edited", v);
    const thrust::device_vector<double> reversed(v.rbegin(), v.rend());
    show("reversed", reversed);

    thrust::device_vector<Padded> padded = std::vector<Padded>{{'a', 3}, {'b', 1}, {'c', 2}};
    thrust::sort(padded.begin(), padded.end(), Lighter());
    for (Padded each : thrust::host_vector<Padded>(padded)) std::cout << each.tag;
    int whole;
    float part;
    thrust::tie(whole, part) = thrust::make_tuple(2, 0.5f);
    std::cout << ' ' << whole + part << ' ' << (thrust::make_pair(1, 2) < thrust::make_pair(1, 3)) << std::endl;
}

void numbers() {
    using Complex = thrust::complex<double>;
    thrust::device_vector<Complex> z(3, Complex(3, 4));
    z[1] = Complex(-1, 0.5);
    thrust::transform(z.begin(), z.end(), z.begin(), [] __device__(Complex w) { return sqrt(w) * exp(conj(w)) / (w + 2.0); });
    show("complex", z);
    std::cout << abs(thrust::reduce(z.begin(), z.end())) << ' ' << pow(Complex(1, 1), 3.0) << std::endl;

    thrust::device_vector<float> drawn(4);
    thrust::tabulate(drawn.begin(), drawn.end(), Draw());
    for (float each : drawn) printf("%.9g ", each);
    thrust::minstd_rand0 old(0);
    thrust::taus88 taus, seeded(123456);
    thrust::default_random_engine engine;
    thrust::uniform_int_distribution<int> die(-3, 6);
    thrust::normal_distribution<double> normal(1, 2);
    for (int i = 0; i < 4; i++) {
        const int roll = die(engine);
        printf("\n%u %u %u %d %.9f", old(), taus(), seeded(), roll, normal(engine));
    }
    printf("\n");
}

void cub_calls() {
    thrust::device_vector<int> x(96), out(10);
    thrust::sequence(x.begin(), x.end(), 5, 3);
    int *in = x.data().get(), *results = out.data().get();
    block_sums<<<1, 96>>>(in, results);
    void* scratch = nullptr;
    size_t bytes = 0;
    cub::DeviceReduce::Sum(scratch, bytes, in, results + 8, 96);
    cudaMalloc(&scratch, bytes);
    cub::DeviceReduce::Sum(scratch, bytes, in, results + 8, 96);
    cub::DeviceReduce::Min(scratch, bytes, in, results + 9, 0);
    show("cub", out);
    cudaFree(scratch);

    thrust::device_vector<int> sorted(10), moved(10);
    cudaMalloc(&scratch, bytes = 1 << 20);
    cub::DeviceRadixSort::SortPairsDescending(scratch, bytes, results, sorted.data().get(), in, moved.data().get(), 10);
    cub::DeviceScan::ExclusiveSum(scratch, bytes, moved.begin(), moved.begin(), 10);
    show("cub sorted", sorted);
    show("cub scanned", moved);
    cudaFree(scratch);
}

void ranges() {
    NVTX3_FUNC_RANGE();
    nvtx3::scoped_range range{"all", nvtx3::rgb{0, 128, 0}};
    nvtxEventAttributes_t event = {};
    event.version = NVTX_VERSION;
    event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = "event";
    nvtxMark("mark");
    const int pushed = nvtxRangePush("outer"), inner = nvtxRangePushEx(&event), popped = nvtxRangePop();
    printf("nvtx: %d %d %d %d %d %d\n", pushed, inner, popped, (int)nvtxRangeStartA("range"), !nvtxDomainCreateA("mine"), event.size);
}

int main() {
    policies();
    vectors();
    numbers();
    cub_calls();
    ranges();
}
