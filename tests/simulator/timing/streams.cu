// Times work in and between streams with events. Each case prints the median of its runs, in ms.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

__global__ void serial(float* x, int steps) {
    float value = threadIdx.x;
    for (int i = 0; i < steps; i++) value = value * 0.5f + 1;
    x[threadIdx.x] = value;
}

int main(int count, char** arguments) {
    const int runs = count > 1 ? atoi(arguments[1]) : 1, steps = 50000;
    const size_t bytes = 8 << 20;
    char *up, *down, *pinned_up, *pinned_down;
    float* x;
    std::vector<char> pageable(bytes, 1);
    cudaMalloc(&up, bytes), cudaMalloc(&down, bytes), cudaMalloc(&x, 4 * 32 * sizeof(float));
    cudaMallocHost(&pinned_up, bytes), cudaMallocHost(&pinned_down, bytes);
    std::fill_n(pinned_up, bytes, 1);
    cudaMemset(down, 0, bytes);
    cudaStream_t streams[4];
    for (cudaStream_t& each : streams) cudaStreamCreate(&each);
    cudaEvent_t start, stop, link;
    cudaEventCreate(&start), cudaEventCreate(&stop), cudaEventCreate(&link);

    auto time = [&](const char* name, std::function<void()> work) {
        std::vector<float> times(runs);
        for (float& milliseconds : times) {
            cudaEventRecord(start);
            work();
            cudaEventRecord(stop);
            cudaEventSynchronize(stop);
            cudaEventElapsedTime(&milliseconds, start, stop);
        }
        std::sort(times.begin(), times.end());
        printf("%s: %.5f\n", name, times[runs / 2]);
    };
    auto compute = [&](int part, int stream) { serial<<<1, 32, 0, streams[stream]>>>(x + 32 * part, steps); };
    auto upload = [&](int stream) { cudaMemcpyAsync(up, pinned_up, bytes, cudaMemcpyHostToDevice, streams[stream]); };
    auto download = [&](int stream) { cudaMemcpyAsync(pinned_down, down, bytes, cudaMemcpyDeviceToHost, streams[stream]); };

    time("nothing", [&] {});
    time("a tiny launch", [&] { serial<<<1, 32>>>(x, 1); });
    time("a fill", [&] { cudaMemsetAsync(down, 0, bytes); });
    time("a pageable upload", [&] { cudaMemcpy(up, pageable.data(), bytes, cudaMemcpyHostToDevice); });
    time("an upload", [&] { upload(0); });
    time("up and down in one stream", [&] { upload(0), download(0); });
    time("up and down in two streams", [&] { upload(0), download(1); });
    time("a launch", [&] { compute(0, 0); });
    time("a launch after an upload", [&] { upload(0), compute(0, 0); });
    time("a launch beside an upload", [&] { upload(0), compute(0, 1); });
    time("a launch that waits for an upload", [&] {
        upload(0);
        cudaEventRecord(link, streams[0]);
        cudaStreamWaitEvent(streams[1], link);
        compute(0, 1);
    });
    time("four launches in one stream", [&] { for (int i = 0; i < 4; i++) compute(i, 0); });
    time("four launches in four streams", [&] { for (int i = 0; i < 4; i++) compute(i, i); });
    time("four launches with waits between", [&] { for (int i = 0; i < 4; i++) compute(i, i), cudaDeviceSynchronize(); });
    time("twenty tiny launches", [&] { for (int i = 0; i < 20; i++) serial<<<1, 32>>>(x, 1); });
    time("twenty tiny launches with waits", [&] { for (int i = 0; i < 20; i++) serial<<<1, 32>>>(x, 1), cudaDeviceSynchronize(); });

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    cudaEventRecord(link, streams[0]);
    cudaStreamWaitEvent(streams[1], link);
    compute(0, 0), compute(0, 0), compute(1, 1);
    cudaEventRecord(link, streams[1]);
    cudaStreamWaitEvent(streams[0], link);
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&executable, graph);
    time("a graph of two branches", [&] { cudaGraphLaunch(executable, streams[0]); });

    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    for (int i = 0; i < 20; i++) serial<<<1, 32, 0, streams[0]>>>(x, 1);
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&executable, graph);
    time("a graph of twenty tiny launches", [&] { cudaGraphLaunch(executable, streams[0]); });
}
